import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_example_prints_a_score_and_rules(capsys):
    (example,) = re.findall(
        r"```python\n(.*?)```", README.read_text("utf-8"), re.DOTALL
    )
    exec(example, {})
    score, first_rule, *_ = capsys.readouterr().out.splitlines()
    assert float(score.removeprefix("AUC ")) > 0.77
    assert re.fullmatch(r"0: if .* then '(good|bad)' .*", first_rule)
