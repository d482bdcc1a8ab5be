from itertools import product

import pytest

from pysym import InputError, Labeler
from pysym.logic.printer import format_facts
from pysym.solvers import asp

OWN = """
limit(cpu,90). limit(disk,85).
kind(oom,memory). kind("no space",disk). kind(spam,junk).
strained(R) :- limit(Column,L), number(R,Column,N), N >= L.
planned(E) :- word(E,text,drill), value(E,team,ops).
label(E,overload) :- strained(E), not planned(E).
label(E,L) :- word(E,text,W), kind(W,L), L != junk, not strained(E).
"""


def test_patterns_with_helpers_hold_where_clingo_says(tmp_path):
    (tmp_path / "own.lp").write_text(OWN)
    texts = ["oom", "no space, a drill", "spam"]
    with Labeler(patterns=tmp_path / "own.lp") as labeler:
        written = "".join(f"{pattern.rule}\n" for pattern in labeler.patterns())
        seen = set()
        for cells in product([None, 89, 90], [10, 85], texts, ["ops", "dev"]):
            signal = dict(zip(["cpu", "disk", "text", "team"], cells, strict=True))
            facts = format_facts(labeler.facts(signal))
            ours, theirs = (
                {fact.args[1] for fact in asp.consequences(rules + facts) if fact.name == "label"}
                for rules in (written, OWN)
            )
            assert ours == theirs
            seen |= ours
        assert seen == {"overload", "memory", "disk"}
        assert labeler.decide({"cpu": 99}).label == "overload"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("label(E,a) :- p(E). p(E) :- row(E), p(E).", "recursive"),
        ("label(E,a) :- p(E). p(E) :- row(E), not p(E).", "recursive"),
        ("label(E,a) :- value(E,b,W), not p(W). p(x).", "only variable"),
        ("label(E,a) :- missing(E,b). missing(E,b) :- row(E).", "cannot be defined"),
        ("label(E,a) :- row(E). lable(E,b) :- row(E).", "no rule calls it"),
    ],
)
def test_what_cannot_be_written_out_is_named(tmp_path, rules, cause):
    (tmp_path / "own.lp").write_text(rules)
    with pytest.raises(InputError, match=f"own.lp: rule.*{cause}"):
        Labeler(patterns=tmp_path / "own.lp")
