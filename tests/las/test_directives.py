"""Reading FastLAS's and ILASP's files: what they may hold, and the line of each fault."""

import random
import re

import pytest

import pysym
from pysym.las.directives import has_directives, read_las
from pysym.solvers.asp_source import Source

TASK = """\
#modeh(p). #modeb(q).
#pos(a, {p}, {}, {q.}).
#pos(b, {}, {p}, {}).
"""


def read(text):
    return read_las([Source("t.las", text)])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("#predict({p}, {}, {}).", "cannot honour #predict"),
        ("#modehh(p).", "did you mean modeh"),
        ("#modeb(r(X)).", "not variables"),
        ("#modeb(r(var(a,b))).", r"var\(type\)"),
        ("#modeb(var(t)).", "inside an atom"),
        ("#modeb(0, r).", "from 1 up"),
        ("#modeb(r, (postive)).", "did you mean positive"),
        ("#modeb(r(var(t)), (symmetric)).", "two arguments"),
        ("#modeb().", "expected a term"),
        ("#modeh(not r).", "cannot be the head"),
        ("#modeb(r(const(hue))).", "hue has no constants"),
        ("#maxv(two).", "whole number"),
        ("#maxhl(1). #minhl(2).", "less than"),
        ("#constant(t).", "2 arguments"),
        ("#constant(t, 1.5).", "1.5"),
        ("#pos(a, {}, {}).", "a already names the example at .*:2"),
        ("#pos(c@0, {p}, {}).", "from 1 up"),
        ("#pos(c, {p(X)}, {}).", "has a variable"),
        ("#pos(c, {p(9999999999)}, {}).", "32-bit"),
        ("#pos(c, {p}).", "Exclusions"),
        ("#pos(c, {p}, {}, {q.).", "no end"),
        ("#pos(c, {p}, {}, {q}).", "full stop"),
        ("#pos(c@1, {p}, {}, {q r.}).", "syntax error"),
        ("#pos(c@1, {p}, {}, {r(1,).q(.}).", "syntax error"),
        ("#pos(c@1, {p}, {}, {r(X).}).", "unsafe"),
        ("#pos(c@1, {p}, {}, {r(0.5).}).", "no decimals"),
        ("#pos(c@1, {p}, {}, {r(9999999999).}).", "32-bit"),
        ('#pos(c@1, {p}, {}, {#include "t.las".}).', "not allowed"),
        ("#brave_ordering(a, z).", "z is not the name"),
        ("#maxv(1000000000).", "at most 100"),
        (f"#modeb(w({','.join(['var(t)'] * 30)})).", "200,000 instances"),
        ("#bias(q).", "in quotes"),
        ('#bias(":- body(q) body(p).").', "syntax error"),
        ('#bias(":- not body(X).").', "unsafe"),
        ("2 ~ r(X) :- q.", "unsafe"),
        ("2 ~ r :- .", "expected a term"),
        ("r :- q", "syntax error"),
        ("r(X) :- q.", "unsafe"),
    ],
)
def test_a_fault_is_named_with_its_line(line, cause, tmp_path):
    (tmp_path / "t.las").write_text(f"{TASK}\n{line}\n")
    with pytest.raises(pysym.InputError, match=rf"(?s)t\.las:[56]: .*{cause}"):
        pysym.solve(tmp_path / "t.las")


def test_lines_are_counted_inside_contexts_and_long_strings(tmp_path):
    for more in ("#pos(c, {p}, {}, {\n q.\n r s.\n}).", '#bias(\n" % a remark\n :- a b.\n").'):
        (tmp_path / "t.las").write_text(TASK + more)
        with pytest.raises(pysym.InputError, match=r"t\.las:6: syntax error"):
            pysym.solve(tmp_path / "t.las")


def test_a_bias_may_take_several_lines_and_hold_quotes():
    task = read(f'{TASK}#bias("\n  % no q, \\"ever\\"\n  :- body(q). \n").\nr.')
    assert task.modes.scoring[0].text.split("\n")[4:6] == ['  % no q, "ever"', "  :- body(q). "]
    assert task.background[0].text.split("\n")[7] == "r."


def test_comments_and_strings_hold_no_directives():
    assert not has_directives('% #pos({p},{}).\nsays("#modeh(p)."). %* 2 ~ p.\n#maxv(1). *%')
    assert not has_directives("%* outer %* inner *%\n#maxv(1). *%")
    (example,) = read('#pos(e % }\n, {s("},.")}, {} % ,\n, {t("}"). % }\n}) % why\n.').examples
    assert (example.name, str(example.includes[0])) == ("e", 's("},.")')


def test_examples_without_names_get_their_own():
    names = [each.name for each in read("#pos({p},{}). #neg(@2,{p},{}).\n#pos({},{}).").examples]
    assert names == ["t.las:1", "t.las:1#2", "t.las:2"]


def test_constants_and_weights_may_be_intervals():
    modes = read("#constant(n, 1..3). #constant(n, a). #weight(-1).").modes
    assert (modes.constants, modes.weights) == ({"n": [1, 2, 3, "a"]}, [-1])


def test_damaged_files_are_read_or_refused(root):
    rng = random.Random(0)
    texts = [path.read_text() for path in sorted(root.glob("examples/answer_sets/*.las"))]
    outcomes = set()
    for _ in range(400):
        tokens = re.findall(r"\w+|\s+|.", rng.choice(texts))
        for _ in range(rng.randint(1, 3)):
            tokens[rng.randrange(len(tokens))] = rng.choice([*'(){},.@"%~#', "", "1", "X", "not "])
        try:
            outcomes.add(bool(read("".join(tokens)).examples))
        except pysym.InputError as error:
            outcomes.add(str(error)[:6])
    assert outcomes - {False} == {True, "t.las:"}


def test_the_timeout_covers_an_interval_of_constants():
    theory = pysym.solve(TASK + "#constant(n, 1..2000000000).", timeout=0.3)
    assert theory.figures["stopped"] == "timeout"
