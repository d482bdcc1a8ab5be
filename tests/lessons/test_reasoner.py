import json
import pickle
import random

import pytest

import pysym
from pysym.baselines.lessons import Majority, Relational
from pysym.envs.lessons import LESSONS, generate
from pysym.errors import InputError
from pysym.logic.printer import format_facts
from pysym.solvers import asp

LEARNABLE = [name for name in LESSONS if name != "coin"]


def accuracy(learner, episodes, form="symbols"):
    right = [learner.answer(getattr(e, form), e.choices) == e.answer for e in episodes]
    return sum(right) / len(right)


@pytest.mark.parametrize("form", ["symbols", "english"])
@pytest.mark.parametrize("lesson", LEARNABLE)
def test_programs_hold_on_new_and_larger_episodes(fitted, lesson, form):
    episodes = generate(lesson, 10, seed=1) + generate(lesson, 10, seed=1, hard=True)
    assert accuracy(fitted(lesson, form), episodes, form) == 1


@pytest.mark.parametrize("lesson", LEARNABLE)
def test_the_printed_theory_answers_in_plain_clingo(fitted, lesson):
    reasoner, [episode] = fitted(lesson), generate(lesson, 1, seed=2)
    facts = format_facts(reasoner.facts(episode.symbols, episode.choices))
    program = f"{reasoner.theory.background}\n{reasoner.theory}\n{facts}#show answer/1."
    assert [str(each.args[0]) for each in asp.consequences(program)] == [episode.answer]


@pytest.mark.parametrize("lesson", ["lexicon", "quantifiers", "nesting", "bargain"])
def test_prolog_agrees(fitted, lesson):
    reasoner, [episode] = fitted(lesson), generate(lesson, 1, seed=2)
    facts = reasoner.facts(episode.symbols, episode.choices)
    assert [str(row["A"]) for row in reasoner.theory.query("answer(A)", facts)] == [episode.answer]
    head = reasoner.theory.rules[0].rule.head
    assert head.name != "fits" or lesson == "quantifiers" or reasoner.theory.why(str(head), facts)


def test_abstains_where_nothing_compresses(fitted):
    reasoner, [episode] = fitted("coin"), generate("coin", 1, seed=1)
    assert not reasoner.theory.rules
    assert "abstains" in str(reasoner.theory)
    assert reasoner.answer(episode.symbols, episode.choices) is None
    assert pysym.Reasoner().answer(episode.symbols, episode.choices) is None


def test_wrong_answers_in_training_are_left_as_exceptions():
    train = generate("lexicon", 60)
    answers = [e.answer for e in train]
    for index in range(0, 60, 12):
        answers[index] = next(c for c in train[index].choices if c != answers[index])
    reasoner = pysym.Reasoner().fit([e.symbols for e in train], answers, [e.choices for e in train])
    assert accuracy(reasoner, generate("lexicon", 20, seed=1)) == 1
    assert reasoner.theory.rules[0].errors == 5


def test_abstains_where_held_out_episodes_show_it_wrong():
    train, rng = generate("lexicon", 100), random.Random(0)
    answers = [rng.choice(e.choices) if rng.random() < 0.4 else e.answer for e in train]
    data = [e.symbols for e in train], answers, [e.choices for e in train]
    strict, lax = (pysym.Reasoner(effort=0.01, max_error=most).fit(*data) for most in (0.1, 1))
    assert not strict.theory.rules
    assert "wrong on episodes held out" in str(strict.theory)
    assert accuracy(lax, generate("lexicon", 10, seed=1)) == 1
    assert 0.5 < lax.theory.figures["held_out_accuracy"] < 0.9


def test_a_rare_case_is_found_among_many_episodes():
    def episode(rng):
        first, second = rng.sample("abcdefgh", 2)
        mode = "odd" if rng.random() < 0.015 else "even"
        text = f"{{usual: {first}, other: {second}, mode: {mode}}}"
        return text, second if "odd" in text else first, sorted([first, second])

    rng = random.Random(1)
    reasoner = pysym.Reasoner(effort=0.01).fit(
        *zip(*(episode(rng) for _ in range(800)), strict=True)
    )
    assert reasoner.theory.figures["training_accuracy"] == 1
    assert reasoner.answer("{usual: a, other: b, mode: odd}", ["a", "b"]) == "b"


def test_an_ambiguous_word_has_its_meanings_listed(fitted):
    reasoner, choices = fitted("naming"), ["car", "hat", "cup"]
    episode = '{scenes: [(scene "dax wug" "hat car") (scene "zup" "cup")], query: (meaning dax)}'
    assert reasoner.explain(episode, choices)[:2] == (None, ["car", "hat"])
    assert reasoner.lexicons(episode, choices) == [
        {"dax": "car", "wug": "hat", "zup": "cup"},
        {"dax": "hat", "wug": "car", "zup": "cup"},
    ]
    settled = episode.replace('"zup" "cup"', '"zup wug" "cup car"')
    assert reasoner.answer(settled, choices) == "hat"
    assert reasoner.answer(episode, choices) is None


def test_unseen_synonyms(fitted):
    reasoner = fitted("lexicon", "english")
    assert accuracy(reasoner, generate("lexicon", 15, seed=1), "english_synonym") == 1
    reasoner = fitted("reference", "english")
    room = "The room holds: x0 is a red car; x1 is a red sofa; x2 is a blue sofa.\n"
    verdict = reasoner.explain(room + "Where is the crimson couch?", ["x0", "x1", "x2"])
    assert (verdict.answer, verdict.synonyms) == ("x1", {"crimson": "red", "couch": "sofa"})
    # No dictionary has this word, but only one colour of car is there.
    assert reasoner.answer(room + "Where is the zorpish car?", ["x0", "x1", "x2"]) == "x0"
    verdict = reasoner.explain(room + "Where is the zorpish sofa?", ["x0", "x1", "x2"])
    assert verdict[:2] == (None, ["x1", "x2"])


def rows(*terms):
    return "[" + " ".join(f"({' '.join(map(str, term))})" for term in terms) + "]"


def agreement(rng):
    """Two columns must match at once."""
    truth = {test: rng.choice("pq") for test in "abcdef"}
    claims = {(t, test): rng.choice("pq") for t in ("t1", "t2", "t3") for test in truth}
    scores = {t: sum(claims[t, x] == truth[x] for x in truth) for t in ("t1", "t2", "t3")}
    told = rows(*(("says", *key, value) for key, value in claims.items()))
    return f"{{claims: {told}, seen: {rows(*(('is', *p) for p in truth.items()))}}}", scores


def profit(rng):
    deals = {name: [rng.randint(1, 9) for _ in "abc"] for name in ("ann", "bob", "cy", "di")}
    scores = {name: price * count - 3 * fee for name, (price, count, fee) in deals.items()}
    return (
        f"{{deals: {rows(*(('deal', n, a, b, 3 * c) for n, (a, b, c) in deals.items()))}}}",
        scores,
    )


def origin(rng):
    names = rng.sample("abcdefgh", 8)
    parents = {names[i]: names[rng.randrange(max(i - 3, 0), i)] for i in range(2, 8)}
    asked = found = names[-1]
    while found in parents:
        found = parents[found]
    links = rows(*(("cites", *pair) for pair in sorted(parents.items())))
    return f"{{links: {links}, ask: {asked}}}", {name: name == found for name in sorted(names)}


def nearest(rng):
    spots, goal = {name: rng.randint(0, 99) / 10 for name in "abcd"}, rng.randint(0, 99) / 10
    text = f"{{spots: {rows(*(('at', *pair) for pair in spots.items()))}, goal: {goal}}}"
    return text, {name: -round(abs(spot - goal), 1) for name, spot in spots.items()}


def parity(rng):
    letter, odd = rng.choice("xy"), rng.choice([0, 1])
    *shown, asked = "x", "y", *("".join(rng.choices("xy", k=rng.randint(2, 7))) for _ in range(6))
    label = {text: ("out", "in")[text.count(letter) % 2 == odd] for text in (*shown, asked)}
    text = f"{{known: {rows(*(('ex', each, label[each]) for each in shown))}, ask: {asked}}}"
    return text, {"in": label[asked] == "in", "out": label[asked] == "out"}


def cycle(rng):
    loop = rng.sample("abcde", rng.randint(2, 4))
    *shown, following = (loop * 6)[: rng.randint(9, 12)]
    return f"{{seen: [{' '.join(shown)}]}}", {letter: letter == following for letter in "abcde"}


@pytest.mark.parametrize("lesson", [agreement, profit, origin, nearest, parity, cycle])
def test_the_library_is_general(lesson):
    rng, episodes = random.Random(0), []
    while len(episodes) < 80:
        text, scores = lesson(rng)
        best = [choice for choice in scores if scores[choice] == max(scores.values())]
        episodes += [(text, best[0], list(scores))] * (len(best) == 1)
    reasoner = pysym.Reasoner().fit(*zip(*episodes[:60], strict=True))
    assert sum(reasoner.answer(text, c) == answer for text, answer, c in episodes[60:]) >= 19


def test_choices_are_optional():
    train, test = generate("lexicon", 40), generate("lexicon", 10, seed=1)
    reasoner = pysym.Reasoner().fit([e.symbols for e in train], [e.answer for e in train])
    assert [reasoner.answer(e.symbols) for e in test] == [e.answer for e in test]


def test_text_stays_text():
    odd = ['a"). answer(b', "#script (python)", "Not", "é %* x", "9999999999", "\\"]
    rng, episodes = random.Random(0), []
    for _ in range(30):
        words, at = rng.sample(odd, 4), rng.randrange(4)
        listed = " ".join(json.dumps(word, ensure_ascii=False) for word in words)
        episodes.append((f"{{answer: [{listed}], not: {at}}}", words[at], odd))
    reasoner = pysym.Reasoner().fit(*zip(*episodes, strict=True))
    assert all(reasoner.answer(text, odd) == answer for text, answer, _ in episodes)


@pytest.mark.parametrize(("lesson", "form"), [("threshold", "symbols"), ("naming", "english")])
def test_saving_and_pickling(fitted, tmp_path, lesson, form):
    reasoner, episodes = fitted(lesson, form), generate(lesson, 5, seed=3)
    reasoner.save(tmp_path / "model.json")
    for copy in (
        pysym.Reasoner.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(reasoner)),
    ):
        assert str(copy.theory) == str(reasoner.theory)
        assert accuracy(copy, episodes, form) == 1


def test_bad_training_data():
    with pytest.raises(InputError, match="2 episodes, 1 answers"):
        pysym.Reasoner().fit(["{a: 1}", "{a: 2}"], ["x"])
    with pytest.raises(InputError, match="episode 2: the answer 'z' is not among"):
        pysym.Reasoner().fit(["{a: 1}", "{a: 2}"], ["x", "z"], [["x", "y"]] * 2)
    with pytest.raises(InputError, match=r"episode 2: expected '\)' at character 9"):
        pysym.Reasoner().fit(["{a: 1}", "{a: (b c}"], ["x", "y"])


@pytest.mark.parametrize("episodes", [["{}"], ["{a: []}", "{a: ()}"], ["Hello.", "Hello there."]])
def test_too_little_to_learn_from(episodes):
    assert not pysym.Reasoner().fit(episodes, ["x", "y"][: len(episodes)]).theory.rules


def test_controls():
    train, test = generate("lexicon", 60), generate("lexicon", 50, seed=1)
    data = [e.symbols for e in train], [e.answer for e in train], [e.choices for e in train]
    assert accuracy(Majority().fit(*data), test) < 0.5 < accuracy(Relational().fit(*data), test)


def test_choices_may_be_described_in_words_of_their_own(tmp_path):
    chance, episodes = random.Random(0), []
    french = {"egg": "oeuf", "rice": "riz", "fish": "poisson", "soup": "potage", "ham": "jambon"}
    for _ in range(70):
        dishes, right = chance.sample(sorted(french), 3), chance.randrange(3)
        trays = " ".join(f"(tray t{k} {french[dish]})" for k, dish in enumerate(dishes))
        episodes.append((f"{{order: {dishes[right]}, trays: [{trays}]}}", f"t{right}"))
    choices = ["t0", "t1", "t2"]
    reasoner = pysym.Reasoner().fit(*zip(*episodes[:60], strict=True), [choices] * 60)
    assert "Read riz as rice." in reasoner.theory.notes
    reasoner.save(tmp_path / "m.json")
    loaded = pysym.Reasoner.load(tmp_path / "m.json")
    assert all(loaded.answer(text, choices) == answer for text, answer in episodes[60:])


def test_half_a_character_is_refused(fitted):
    with pytest.raises(InputError, match="half of a character"):
        fitted("naming").answer("{query: (meaning a\ud800)}")
