from dataclasses import replace

import pytest

import pysym
from pysym.core.theory import ScoredRule, Theory
from pysym.logic.parser import parse_rule

BACKGROUND = "parent(a,b).\nparent(b,c).\n% a remark\nparent(c,d).\nold(X) :- parent(X,_).\n"
RULE = "grand(A,B) :- parent(A,C), parent(C,B)."
both = pytest.mark.parametrize("dialect", ["asp", "prolog"])


def family(dialect="asp", background=BACKGROUND):
    rules = (ScoredRule(parse_rule(RULE), 9.0, 2, 0), ScoredRule(parse_rule("top(a)"), 3.0, 1, 0))
    figures = {"exact": True}
    return Theory(rules, "solve", dialect, background, 1.0, 20.0, ("Optimal.",), figures=figures)


def exported(theory, folder):
    theory.export(folder / "m.json")
    return (folder / ("m.lp" if theory.dialect == "asp" else "m.pl")).read_text()


def pairs(theory):
    return sorted(each["X"] + each["Y"] for each in theory.query("grand(X,Y)"))


@both
@pytest.mark.parametrize("background", [BACKGROUND, "", BACKGROUND + "grand(x,y).\ntop(a).\n"])
def test_no_edit_is_no_change(dialect, background, tmp_path):
    theory = family(dialect, background)
    text = exported(theory, tmp_path)
    for each in (text, text.replace("\n", "\r\n"), str(theory), str(theory).replace("C", "Z")):
        assert theory.edited(each) == theory


@both
def test_a_changed_rule_loses_what_was_measured(dialect, tmp_path):
    theory = family(dialect)
    text = exported(theory, tmp_path).replace(RULE, "grand(A,B) :-\n\n  parent(A,B).")
    edited = theory.edited(text)
    assert pairs(edited) == ["ab", "bc", "cd"]
    assert [scored.support for scored in edited.rules] == [None, 1]
    assert edited.background == theory.background
    assert not edited.figures
    assert "Optimal" not in str(edited)
    assert "compression" not in str(edited)
    edited.save(tmp_path / "edited.json")
    assert str(pysym.load(tmp_path / "edited.json")) == str(edited)


@both
@pytest.mark.parametrize("extra", ["", "grand(x,y) :- parent(x,y).\n"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("parent(a,b).", "parent(z,b).", ["bd", "zc"]),
        ("parent(c,d).\n", "", ["ac"]),
        ("% a remark", "parent(d,e).", ["ac", "bd", "ce"]),
        (RULE, f"parent(d,e).\n{RULE}", ["ac", "bd", "ce"]),
    ],
)
def test_an_edit_to_the_background_holds(dialect, extra, old, new, expected, tmp_path):
    theory = family(dialect, BACKGROUND + extra)
    edited = theory.edited(exported(theory, tmp_path).replace(old, new))
    assert pairs(edited) == expected
    assert [s.rule for s in edited.rules] == [s.rule for s in theory.rules]
    assert "seal" not in edited.background
    assert edited.edited(exported(edited, tmp_path)) == edited


@both
def test_a_rule_at_the_end_of_an_export_is_a_rule(dialect, tmp_path):
    theory = family(dialect)
    edited = theory.edited(exported(theory, tmp_path) + "grand(A,A) :- top(A).\n")
    assert len(edited.rules) == 3
    assert edited.background == theory.background


@pytest.mark.parametrize(
    ("dialect", "helper"),
    [
        ("asp", "one(A) :- old(A), #count { B : parent(B,A) } = 1."),
        ("prolog", "one(A) :- old(A), ( parent(_,A) -> true ; fail )."),
    ],
)
def test_a_helper_that_is_no_rule_joins_the_background(dialect, helper):
    edited = family(dialect).edited(f"grand(A,A) :- one(A).\n{helper}")
    assert pairs(edited) == ["bb", "cc"]
    assert edited.background == f"{BACKGROUND}{helper}\n"


@pytest.mark.parametrize(
    ("dialect", "line", "cause"),
    [
        ("asp", "{ grand(A,B) } :- parent(A,B).", "cannot be one of"),
        ("asp", "grand(A,B) :- parent(A,,B).", "syntax error"),
        ("asp", "grand(A,B) :- parent(A,_).", "variable B"),
        ("asp", "grand(A,B) :- parent(A,B), not old(Typo).", "unsafe"),
        ("asp", '#include "other.lp".', "not allowed"),
        ("prolog", "grand(A,B) :- parent(A,B), !.", "cannot be one of"),
        ("prolog", "grand(A,B) :- parent(A,_), B is 1+2.", "cannot be one of"),
        ("prolog", "grand(A,B) :- parent(A,C), B == C.", "cannot be one of"),
    ],
)
def test_a_fault_is_named_by_file_and_line(dialect, line, cause):
    with pytest.raises(pysym.InputError, match=rf"mine:2: .*{cause}"):
        family(dialect).edited(f"top(a).\n{line}\n", "mine")


def test_new_recursion_is_tabled():
    rules = "grand(A,B) :- grand(A,C), parent(C,B). grand(A,B) :- parent(A,B)."
    assert len(pairs(family("prolog").edited(rules))) == 6


def test_the_translation_is_not_taken_for_the_program(tmp_path):
    family().export(tmp_path / "m.json")
    with pytest.raises(pysym.InputError, match=r"edit its \.lp"):
        family().edited((tmp_path / "m.pl").read_text())


def test_the_exports_of_stored_models_are_read_as_they_are(root):
    from pysym.core import released

    for path in (root / "tests/fixtures/format-1").glob("*.json"):
        theory = pysym.load(path)
        preamble = released._PREAMBLE if theory.dialect == "prolog" else ""
        text = f"{released.MARK}{preamble}{theory}\n\n{theory.background}"
        assert theory.edited(text) == theory, path
        shorter = replace(theory, rules=theory.rules[1:])
        edited = theory.edited(text.replace(str(theory), str(shorter)))
        assert len(edited.rules) == len(shorter.rules)
        assert edited.background == theory.background


def test_a_background_of_several_files_survives_an_edit(tmp_path):
    (tmp_path / "kin.pl").write_text(":- module(kin, [parent/2]).\nparent(a,b).\nparent(b,c).\n")
    (tmp_path / "bk.pl").write_text(":- use_module(kin).\n% grand/2 is learned\n")
    (tmp_path / "exs.pl").write_text("pos(grand(a,c)). neg(grand(a,b)). neg(grand(b,c)).")
    (tmp_path / "bias.pl").write_text("head_pred(grand,2). body_pred(parent,2).")
    theory = pysym.solve(tmp_path)
    text = exported(theory, tmp_path / "out")
    assert theory.edited(text) == theory
    edited = theory.edited(text.replace("\ngrand(", "\ngrand(A,B) :- parent(B,A).\ngrand("))
    assert pairs(edited) == ["ac", "ba", "cb"]
    assert edited.background == theory.background
    assert pairs(theory.edited(text.replace("parent(b,c).", "parent(b,d)."))) == ["ad"]
