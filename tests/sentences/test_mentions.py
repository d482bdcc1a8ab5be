from hypothesis import given, settings
from hypothesis import strategies as st

from pysym.sentences.mentions import NameFinder, Wording, clauses, links, unnamed
from pysym.sentences.patterns import tokens


def test_clauses_keep_their_sentence_and_heading():
    lines = ["Steps:", "  Go north, then put the lamp in the old box.", "", "Hurry."]
    found = [(" ".join(c.words), c.sentence, c.heading) for c in clauses(lines, ["then"])]
    assert found == [
        ("go north", 1, "steps"),
        ("put the lamp in the old box", 1, "steps"),
        ("hurry", 2, ""),
    ]


def test_the_longest_name_wins_and_strange_words_are_a_new_one():
    finder, words = NameFinder(["box", "old box"]), tokens("put the oil lamp in the old box")
    assert [each.name for each in finder.mentions(words)] == ["old box"]
    found = finder.mentions(words, familiar={"put", "the", "in"})
    assert [each.name for each in found] == ["oil lamp", "old box"]
    assert unnamed(words, found) == ("put", "the", "in", "the")


def test_a_list_shares_the_words_before_its_first_item():
    finder = NameFinder(["hall", "den", "yard"])
    said = clauses(["The hall opens on the den, and the yard."], ["and"])
    assert list(links({each: finder.mentions(each.words) for each in said})) == [
        ("hall", "opens on the", "den"),
        ("hall", "opens on the", "yard"),
    ]


def test_two_sentences_give_their_pattern():
    wording = Wording.shared_by("You stand in the den.", "You stand in the deep cellar.")
    assert str(wording) == "You stand in the _."
    assert wording.filler("You stand in the Long Hall.") == "long hall"
    assert not wording.filler("You sit in the den.")


WORDS = st.lists(st.sampled_from(["a", "b", "c", "d"]), min_size=1, max_size=3).map(" ".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=4), st.lists(WORDS, max_size=4))
def test_mentions_are_in_order_and_spell_their_names(names, parts):
    words, end = tokens(" ".join(parts)), 0
    for each in NameFinder(names).mentions(words):
        assert each.start >= end and " ".join(words[each.start : each.end]) == each.name
        end = each.end
