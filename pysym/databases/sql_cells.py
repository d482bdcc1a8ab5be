"""SQLite expressions that read a cell as `tabular` does, and that make a check of it.

They use no extension. Each takes the expression `x` of the cell, and gives NULL if it is missing.
"""

import math
import unicodedata
from collections.abc import Iterable

from pysym.tabular.cells import MARKERS, MAX_WORDS
from pysym.tabular.checks import Check, in_digits, to_date
from pysym.tabular.reader import Format

_LETTERS = "0-9a-zªµºÀ-ÖØ-öø-\u02c1\u0300-\u1fff\uac00-\ud7af"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AROUND_DIGITS = "abcdefghijklmnopqrstuvwxyz ,./-"
_DIGITS = "0123456789"


def identifier(name: str) -> str:
    """A table's or a column's name, whatever it holds."""
    return '"' + name.replace("\0", "").replace('"', '""') + '"'


def constant(value: object) -> str:
    """A number, or anything else as a text."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "'" + str(value).replace("\0", "").replace("'", "''") + "'"
    if isinstance(value, int):
        return str(value)
    return in_digits(value) if math.isfinite(value) else f"{'-' if value < 0 else ''}9e999"


def comment(text: str) -> list[str]:
    """Any text as comment lines."""
    return [f"-- {line}".rstrip() for line in text.replace("\0", "").splitlines()]


def aspect(check: Check) -> str:
    """The reading that a check needs: the `cell`, its `words`, its `truth`, or as it is `spelt`."""
    if check.kind == "value" and check.value in ("true", "false"):
        return "truth"
    return {"word": "words", "starts": "words", "spelt": "spelt"}.get(check.kind, "cell")


def reading(x: str, form: Format, wanted: str) -> str:
    """The `wanted` aspect of a cell. A date is a text such as 2024-01-31."""
    if form.kind == "number":
        return _number(x, form)
    if form.kind == "date":
        return _date(x, form)
    if wanted == "spelt":
        return _tidy(x)
    folded = (
        f"CASE WHEN t NOT IN ({_listed(['', *form.blanks])}) THEN replace(lower(t), 'ß', 'ss') END"
    )
    text = _let(folded, t=_tidy(x))
    if wanted == "truth":  # SQLite stores a Boolean as an integer
        return f"CASE quote({x}) WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE {text} END"
    return _let(_words(), t=text) if wanted == "words" else text


def passes(x: str, check: Check) -> str:
    """True where the check holds of the `reading` x, and false or NULL elsewhere."""
    _, kind, value, negated = check
    if kind == "derived":
        return f"{x} IS NOT 1" if negated else x
    if kind == "missing":
        return f"{x} IS {'NOT ' if negated else ''}NULL"
    if kind in ("number", "date"):
        limit = constant(to_date(value) if kind == "date" else float(value))
        return f"{x} {'<' if negated else '>='} {limit}"
    # An accent may be part of its letter, or follow it.
    forms = dict.fromkeys([value, unicodedata.normalize("NFD", value)])
    if kind == "spelt":
        return f"coalesce({x}, '') {'NOT ' if negated else ''}IN ({_listed(forms)})"
    if kind == "value" and value.isascii():
        return f"{x} {'IS NOT' if negated else '='} {constant(value)}"
    around = {"value": "{}", "word": "* {} *", "starts": " {} *"}[kind]
    found = " OR ".join(f"{x} GLOB {constant(around.format(_any_case(form)))}" for form in forms)
    if negated:
        return f"({found}) IS NOT 1"
    return f"({found})" if len(forms) > 1 else found


def key(x: str) -> str:
    """A key, under which 7, 7.0 and '7' are one."""
    absent = _listed(["", *sorted(MARKERS - {"NA"})])
    whole = f"CAST({x} AS INTEGER)"
    return (
        f"CASE WHEN typeof({x}) IN ('integer', 'blob') THEN {x}"
        f" WHEN trim({x}) IN ({whole} || '', {whole} || '.0') THEN {whole}"
        f" WHEN trim({x}) NOT IN ({absent}) THEN trim({x}) END"
    )


def in_units(x: str, places: int) -> str:
    """As `joins.in_units`."""
    up, down = ("*", "/") if places >= 0 else ("/", "*")
    power = f"1e{abs(places)}"
    nearest = f"round({x} {up} {power})"
    return f"max(min({nearest} - ({nearest} {down} {power} > {x}), {2**31 - 1}), {1 - 2**31})"


def _let(body: str, **names: str) -> str:
    return f"(SELECT {body} FROM (SELECT {', '.join(f'{v} AS {n}' for n, v in names.items())}))"


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(constant, texts))


def _any_case(text: str) -> str:
    """A pattern for just this folded text. SQLite's own `lower` knows only ASCII."""
    parts = []
    for letter in text:
        upper = letter.upper() + ("ς" if letter.upper() == "Σ" else "")
        if not letter.isascii() and len(letter.upper()) == 1 and upper != letter:
            parts.append(f"[{letter}{upper}]")
        else:
            parts.append(f"[{letter}]" if letter in "*?[" else letter)
    return "".join(parts)


def _tidy(x: str) -> str:
    whole = f"CAST({x} AS INTEGER)"
    text = f"CASE WHEN typeof({x}) = 'real' AND {x} = {whole} THEN {whole} ELSE {x} END"
    for code in (9, 10, 13, 160):
        text = f"replace({text}, char({code}), ' ')"
    # Each space gets a mark, which takes the next space with it.
    marked = f"replace(trim({text}), ' ', ' ' || char(1))"
    return f"replace(replace({marked}, char(1) || ' ', ''), char(1), '')"


def _walk(start: str, step: str, going: str, result: str) -> str:
    """Go through the text t. The state is (i, s, n), where `substr(t, i, 1)` comes next."""
    return (
        f"(WITH RECURSIVE w(i, s, n) AS (SELECT 1, {start}, 0 UNION ALL SELECT i + 1, {step}"
        f" FROM w WHERE i <= length(t) AND {going}) SELECT {result} FROM w ORDER BY i DESC LIMIT 1)"
    )


def _words() -> str:
    """The words of t, with one space before, between and after them."""
    letter, alone = (f"substr(t, i, 1) GLOB '[{each}]'" for each in (_LETTERS, _UNSPACED))
    step = (
        f"CASE WHEN {letter} THEN s || substr(t, i, 1)"
        f" WHEN {alone} THEN rtrim(s) || ' ' || substr(t, i, 1) || ' ' ELSE rtrim(s) || ' ' END,"
        f" n + ({alone}) + (NOT {letter} AND substr(s, -1) != ' ')"
    )
    walked = _walk("' '", step, f"n < {MAX_WORDS} AND i <= {20 * MAX_WORDS}", "s || ' '")
    is_plain = f"t NOT GLOB '*[^0-9a-z ]*' AND length(t) < {2 * MAX_WORDS}"
    return f"CASE WHEN {is_plain} THEN ' ' || t || ' ' WHEN t NOTNULL THEN {walked} END"


def _number(x: str, form: Format) -> str:
    mark, other = ",." if form.style == "," else ".,"
    # A number's own digits may show that its mark is not the column's, as in 1,5 or 1.234.567.
    shapes = [f"[^a-z]{other}{'[0-9]' * count}[^0-9]" for count in (1, 2)]
    shapes += [f"[0-9]{other}{'[0-9]' * 4}", f"{'[0-9]' * 4}{other}[0-9]", f"[^0-9]0{other}[0-9]"]
    shapes += [f"[^0-9a-z]{other}[0-9]", f"[0-9]{other}-"]
    foreign = " OR ".join(f"' ' || t || ' ' GLOB '*{shape}*'" for shape in shapes)
    is_foreign = (
        f"CASE WHEN t GLOB '*[0-9]{other}*{other}[0-9]*' OR t GLOB '*{other}*[0-9]{mark}[0-9]*'"
        f" THEN 0 ELSE t GLOB '*[0-9]{mark}*[.,][0-9]*' OR {foreign} END"
    )
    swapped = f"replace(replace(t, '{mark}', ''), '{other}', '{mark}')"
    text = _let(f"CASE WHEN {is_foreign} THEN {swapped} ELSE t END", t=f"lower(trim({x}))")
    is_mark = f"substr(t, i, 2) GLOB '{mark}[0-9]' AND substr(' ' || t, i, 1) NOT GLOB '[a-z]'"
    step = (
        f"s || CASE WHEN substr(t, i, 1) GLOB '[0-9]' THEN substr(t, i, 1)"
        f" WHEN {is_mark} THEN '.' ELSE '' END, 0"
    )
    digits = _walk("''", step, "(s = '' OR substr(t, i, 1) NOT GLOB '[a-z]')", "CAST(s AS REAL)")
    is_odd = "t GLOB '*[0-9][-/:][0-9]*'"
    if not form.unit:
        is_odd += " OR t GLOB '*[^-+0-9.,'' ()\u00a0\u202f\u2212\u2019$€£¥%]*'"
    is_negative = f"replace(t, '{mark}-', '') GLOB '*[(\u2212\u2013-]*'"
    parsed = (
        f"CASE WHEN t GLOB '*[0-9]*' AND NOT ({is_odd}) THEN {digits} * (1 - 2 * ({is_negative}))"
        " WHEN replace(t, ' ', '') GLOB '[$€£¥]-' THEN 0 END"
    )
    plain = x if mark == "." else f"replace(replace({x}, '.', '?'), ',', '.')"
    return (
        f"CASE WHEN typeof({x}) != 'text' THEN {x}"
        f" WHEN CAST({plain} AS NUMERIC) = {plain} THEN CAST({plain} AS REAL)"
        f" ELSE {_let(parsed, t=text)} END"
    )


def _date(x: str, form: Format) -> str:
    def after(text: str) -> str:
        return f"ltrim(ltrim({text}, '{_DIGITS}'), '{_AROUND_DIGITS}')"

    first = f"ltrim(lower({x}), '{_AROUND_DIGITS}')"
    a, b, c = (f"CAST(substr({t}, 1, 4) AS INTEGER)" for t in ("t", after("t"), after(after("t"))))
    named = " ".join(f"WHEN {x} LIKE '%{m}%' THEN {n}" for n, m in enumerate(_MONTHS, 1))
    swaps = "a <= 12" if form.style == "mdy" else "b > 12"  # whether the month comes first
    parts = (
        f"SELECT CASE WHEN m THEN b WHEN a > 99 THEN a ELSE c END AS y,"
        f" CASE WHEN m THEN m WHEN a <= 99 AND {swaps} THEN a ELSE b END AS m,"
        f" CASE WHEN m THEN a WHEN a > 99 THEN c WHEN {swaps} THEN b ELSE a END AS d"
        f" FROM (SELECT {a} AS a, {b} AS b, {c} AS c, CASE {named} END AS m"
        f" FROM (SELECT {first} AS t))"
    )
    # Of the years that end in two digits, that which is within fifty of this one.
    start = "(strftime('%Y', 'now') - 50)"
    year = f"CASE WHEN y > 99 THEN y ELSE {start} + (y + 10000 - {start}) % 100 END"
    return (
        f"CASE WHEN {x} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'"
        f" THEN date(substr({x}, 1, 10))"
        f" WHEN {x} GLOB '[1-6][0-9][0-9][0-9][0-9]*' THEN date('1899-12-30', ({x} | 0) || ' days')"
        f" ELSE (SELECT date(printf('%04d-%02d-%02d', {year}, m, d)) FROM ({parts})) END"
    )
