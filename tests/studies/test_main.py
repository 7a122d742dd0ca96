import pandas as pd
import pytest

from skfeatnn.__main__ import main


@pytest.mark.slow
def test_both_studies_print_and_save(tmp_path, capsys):
    main(["--splits", "2", "--save", str(tmp_path / "new" / "folder")])
    printed = capsys.readouterr().out
    assert "Accuracy stays 100%" in printed
    assert "75.85" in printed
    assert len(list(tmp_path.rglob("*.png"))) == 5
    assert len(pd.read_csv(tmp_path / "new" / "folder" / "credit_gains.csv")) == 20


def test_one_study_alone(capsys):
    main(["dnf"])
    printed = capsys.readouterr()
    assert "German" not in printed.out
    assert printed.out.splitlines()[3].startswith("- Dispersion falls: yes")
    assert not printed.err


def test_a_terminal_shows_progress(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    main(["dnf"])
    assert "] 2 of 3\r" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [["nonsense"], ["--splits", "1"], ["--noise", "2"], ["--save", "a file"]],
)
def test_bad_arguments_stop_at_once(arguments, tmp_path, capsys):
    (tmp_path / "a file").touch()
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert not capsys.readouterr().out
