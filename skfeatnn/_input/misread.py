"""Text columns that were probably numbers or dates before a file was read."""

from __future__ import annotations

import re
from itertools import islice

from skfeatnn._input.levels import plain
from skfeatnn._input.raw import RawColumn

# A few numerals are usually levels, such as "2", "4" and "5more" doors.
_MANY_NUMERALS, _MIN_SHARE = 12, 0.8
_NUMERAL = re.compile(
    r"[\s(+\-\u2212$€£¥₹]*[.,]?\d[\d\s.,'\u2019]*([eE][+-]?\d+)?[\s)%$€£¥₹-]*"
)
_DATE = re.compile(
    r"\s*(\d{4}[-/]\d\d?|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\2\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}|\d\d?:\d\d(:\d\d)?)([T ]\d\d?:\d\d.*)?\s*"
)
# A comma that does not start a group of three digits, or that follows a point.
_DECIMAL_COMMA = re.compile(r"(,(\d\d?|\d{4,})|\.\d{3},\d+)\D*$")
_DAY_FIRST = re.compile(r"\s*(1[3-9]|[23]\d)[-/. ]\d\d?[-/. ]")


def diagnose(raw: RawColumn) -> str | None:
    """Say what a text column looks like and how to convert it, if it is ambiguous."""
    distinct = raw.factorized[1]
    if raw.content not in ("text", "mixed") or len(distinct) <= _MANY_NUMERALS:
        return None
    texts = [str(plain(value)) for value in distinct[:: -(-len(distinct) // 2000)]]
    for pattern, looks, advise in (
        (_DATE, "dates", _date_advice),
        (_NUMERAL, "numbers", _number_advice),
    ):
        matches = [text for text in texts if pattern.fullmatch(text)]
        if len(matches) > _MANY_NUMERALS and len(matches) >= _MIN_SHARE * len(texts):
            odd = (str(v) for v in distinct if not pattern.fullmatch(str(plain(v))))
            shown = ", ".join(map(repr, islice(odd, 5)))
            return (
                f"Column {raw.name!r} is text, but most of its {len(distinct)} "
                f"distinct values look like {looks}, such as {matches[0]!r}. "
                f"{shown and f'These do not: {shown}. '}Either "
                "convert it, or declare it categorical with `categorical_features` or "
                f"a categorical dtype. Try {advise(f'X[{raw.name!r}]', matches)}"
            )
    return None


def _date_advice(column: str, texts: list[str]) -> str:
    order = ", dayfirst=True" if any(map(_DAY_FIRST.match, texts)) else ""
    return f'pd.to_datetime({column}, format="mixed"{order}, errors="coerce")'


def _number_advice(column: str, texts: list[str]) -> str:
    steps = []
    if any(re.search(r"[(\u2212]|-\s*$", text) for text in texts):
        steps.append((r"^(?:.*[(\u2212](.*)|(.*)-\s*)$", r"-\1\2"))
    if any(map(_DECIMAL_COMMA.search, texts)):
        steps += [(r"[^\d,eE+-]", ""), (",", ".")]
    elif any(re.search(r"[^\d.eE+-]", text.strip()) for text in texts):
        steps.append((r"[^\d.eE+-]", ""))
    for pattern, replacement in steps:
        column += f'.replace(r"{pattern}", r"{replacement}", regex=True)'
    return f'pd.to_numeric({column}, errors="coerce")'
