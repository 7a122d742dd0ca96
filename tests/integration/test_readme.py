import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_example_prints_what_the_readme_shows(capsys):
    example, shown = re.findall(
        r"```(?:python|text)\n(.*?)```", README.read_text("utf-8"), re.DOTALL
    )
    exec(example, {})
    assert capsys.readouterr().out == shown
