from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pysym.envs.lessons import generate
from pysym.errors import InputError
from pysym.lessons.english import Grammar
from pysym.lessons.episode_facts import flatten, to_facts
from pysym.lessons.symbolic import parse
from pysym.logic.printer import format_facts
from pysym.solvers import asp, encodings


def facts(text):
    return to_facts(flatten(parse(text, "episode")), [], ())


def test_notation():
    assert parse('{a:(f x, -2), b: [0.5 "c \\" d"], c: {d: 07}}', "episode") == {
        "a": ("f", "x", -2),
        "b": [Decimal("0.5"), 'c " d'],
        "c": {"d": "07"},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{a: [1 2}", r"expected '\]' at character 9"),
        ("{a 1}", "expected a field .* at character 2"),
        ('{a: "b}', "closing quote at character 5"),
        ("{a: 1, a: 2}", "not been given yet at character 8"),
        ("{a: 1} b", "expected the end at character 8"),
        ("(" * 500, "levels of nesting"),
    ],
)
def test_errors_give_the_position(text, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        parse(text, "line 3")


def test_inner_lists_carry_their_owner():
    found = facts("{shops: [(shop s1 (fee 2) [(sells hat 1.5) (sells cup 3)])]}")
    assert [str(fact) for fact in found if fact.name == "shops"] == [
        "shops(shop,s1,fee,2,0)",
        "shops(sells,s1,hat,1500,0)",
        "shops(sells,s1,cup,3000,1)",
    ]


def test_library():
    text = "{s: [3 1 3], t: (f (g a) b), e: [(to a b) (to b c)]}"
    derived = asp.consequences(encodings.encoding("lessons") + format_facts(facts(text)))
    assert set(map(str, derived)) >= {
        *("from_end(s,1,1)", "follows(s,1,3)", "sorted(s,2,3)", "occurs(s,3,2)", "running(s,2,7)"),
        *("change(s,3,-2)", "child(t,g,a)", "depth(t,a,2)", "lead(t,a,1,0)"),
        *("reaches((e(to),1),a,c,2)", "connected((e(to),1),c,a)"),
    }


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'{}[]() ,"\\é%', "a:", "B: ", "1", "2.5", "not", "x"])))
def test_any_text_is_refused_or_becomes_facts(tokens):
    try:
        found = facts("{" + "".join(tokens) + "}")
    except InputError as error:
        assert "at character" in str(error)
    else:
        assert len(asp.consequences(format_facts(found))) == len(set(found))


def test_patterns_come_from_the_text():
    episodes = generate("lexicon", 40)
    grammar = Grammar.induce([episode.english for episode in episodes], ())
    assert sorted(grammar.describe()) == [
        "The glossary says _ stands for _; ...",
        "The room holds _ is a _ _; ...",
        "Which one is _",
    ]
    bullets = (
        "The room holds:\r\n  - x9 is an ochre hat\r\n  - x1 is a red cup\r\nwhich one is dax?"
    )
    assert grammar.parse(bullets, "episode") == {
        "the_room_holds": [("is_a", "x9", "ochre", "hat"), ("is_a", "x1", "red", "cup")],
        "which_one_is": ("is", "dax"),
    }
    with pytest.raises(InputError, match="line 7: from character 1 on"):
        grammar.parse("Nothing familiar here.", "line 7")
    with pytest.raises(InputError, match="line 8: 2 different clauses like 'Which one is wug'"):
        grammar.parse(f"{bullets} Which one is wug?", "line 8")
    assert grammar.parse(f"{bullets} Which one is dax?", "") == grammar.parse(bullets, "")


def test_wordings_of_one_length_are_told_apart():
    names = ["Ann", "Bob", "Cy", "Di", "Ed"]
    texts = [f"{a} is taller than {b}. {b} lives next to {a}." for a in names for b in names]
    assert sorted(Grammar.induce(texts, names).describe()) == [
        "_ is taller than _; ...",
        "_ lives next to _; ...",
    ]
