import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_examples_print_what_the_readme_shows(capsys):
    blocks = re.findall(
        r"```(?:python|text)\n(.*?)```", README.read_text("utf-8"), re.DOTALL
    )
    names = {}
    assert blocks
    for example, shown in zip(blocks[::2], blocks[1::2], strict=True):
        exec(example, names)
        assert capsys.readouterr().out == shown
