"""Guesses for things that no rule covers."""

import numpy as np
import pytest

from pysym.envs.tidy import default_house
from pysym.logic.parser import parse_rule
from pysym.textgames import lexicon
from pysym.textgames.analogy import CUES, VARIANCE, Analogy, _fit_choices
from pysym.textgames.cases import PASSED_OVER, REWARDED, UNREWARDED, ActionCase, Thing, Trait
from pysym.textgames.induction import induce
from pysym.textgames.predicates import ADVISED, action_rule
from pysym.textgames.rulebook import Rulebook

PUT = ("put", 2)


def case(thing, place, boxes=()):
    kind = Trait("kind", "container" if place in boxes else "fixture")
    things = Thing(thing, lexicon.interpret(thing)), Thing(place, lexicon.interpret(place), (kind,))
    return ActionCase("put", things)


def taught(homes, places, rules=None, boxes=(), depth=20):
    """An analogy for things that were put in their homes. Rules are induced unless given."""
    evidence = {
        case(thing, place, boxes): REWARDED if place == home else PASSED_OVER
        for thing, home in homes.items()
        for place in places
    }
    book = Rulebook(depth, [PUT])
    if rules is None:
        found, _ = induce(evidence, "mdl", lambda body: action_rule(ADVISED, PUT, body, book.verbs))
    else:
        found = dict.fromkeys(map(parse_rule, rules), 0.0)
    book.learn((ADVISED, PUT), found)
    return Analogy(evidence, book)


def best(analogy, thing, places, boxes=()):
    chances = analogy.chances([case(thing, place, boxes) for place in places])
    assert sorted(chances)[-1] > sorted(chances)[-2]
    return places[np.argmax(chances)]


def test_a_rule_is_widened_to_a_like_thing_and_is_named():
    places = ["stage", "fridge", "trestle"]
    analogy = taught({"apple": "fridge", "hammer": "trestle"}, places)
    assert [best(analogy, thing, places) for thing in ("pear", "wrench")] == places[1:]
    rule, rewarded = analogy.grounds(case("pear", "fridge"), [case("pear", "stage")])
    assert (str(rule), rewarded) == ("put(X,fridge) :- apple(X).", case("apple", "fridge"))


def test_a_rule_is_widened_to_a_like_place():
    analogy = taught({"doll": "armchair", "apple": "fridge"}, ["armchair", "fridge"])
    assert best(analogy, "doll", ["refrigerator", "sink", "folding chair"]) == "folding chair"


def test_a_condition_is_swapped_for_a_word_of_the_rewarded_thing():
    places = ["fridge", "bin", "stage"]
    rules = ["put(X,bin) :- tuna(X).", "put(X,stage) :- flute(X)."]
    analogy = taught({"broken tuna": "bin", "flute": "stage"}, places, rules)
    assert best(analogy, "broken umbrella", places) == "bin"


def test_each_dropped_condition_costs():
    def chance(rule):
        return taught({"apple": "fridge"}, ["fridge", "bin"], [rule]).chances([ripe_pear])[0]

    ripe_pear = case("ripe pear", "fridge")
    bodies = ["edible_fruit(X)", "apple(X)", "apple(X), not ripe(X)"]
    none, one, two = (chance(f"put(X,fridge) :- {body}.") for body in bodies)
    assert none > one > two


def test_no_rule_is_credited_when_the_name_of_the_place_decides():
    analogy = taught({"apple": "fridge"}, ["fridge", "bin"])
    assert best(analogy, "sandal", ["fridge", "bin", "shoe cabinet"]) == "shoe cabinet"
    assert analogy.grounds(case("sandal", "shoe cabinet"), [case("sandal", "bin")]) in CUES[:2]


@pytest.mark.parametrize("homes_are_boxes", [True, False])
def test_weights_follow_the_evidence(homes_are_boxes):
    homes = {f"thing{n}": f"home{n}" for n in range(10)}
    others = [f"other{n}" for n in range(10)]
    boxes = [*(homes.values() if homes_are_boxes else others), "zorb"]
    analogy = taught(homes, [*homes.values(), *others], [], boxes)
    assert (best(analogy, "blick", ["zorb", "wug"], boxes) == "zorb") == homes_are_boxes


def test_unseen_things_are_placed_far_better_with_the_rules():
    house, unseen = default_house(), default_house(unseen=True).homes
    places = [place for room in house.rooms.values() for place in room]
    homes = {thing: home for thing, (home,) in house.homes.items()}

    def share_right(analogy):
        firsts = (np.argmax(analogy.chances([case(t, p) for p in places])) for t in unseen)
        return np.mean([places[i] in unseen[t] for i, t in zip(firsts, unseen, strict=True)])

    assert share_right(taught(homes, places)) > 0.85
    assert share_right(taught(homes, places, rules=[])) < 0.5


def test_without_lifting_a_guess_uses_no_wordnet():
    places = ["fridge", "bin"]
    analogy = taught({"apple": "fridge"}, places, ["put(X,fridge) :- apple(X)."], depth=0)
    assert len(set(analogy.chances([case("pear", place) for place in places]))) == 1


@pytest.mark.parametrize("arity", [0, 1, 2])
def test_a_tried_case_stands_out_whatever_it_names(arity):
    names = ["", "\N{SNOWMAN}", "of", "red"]
    cases = [ActionCase("poke", (Thing(n, lexicon.interpret(n)),) * arity) for n in names]
    book = Rulebook(20, [("poke", arity)])
    rule = action_rule(ADVISED, ("poke", arity), (), book.verbs)
    book.learn((ADVISED, ("poke", arity)), {rule: 0.0})
    assert Analogy({cases[0]: REWARDED}, book).chances(cases)[0] > 1
    assert Analogy({cases[0]: UNREWARDED}, book).chances(cases)[0] < 0


@pytest.mark.parametrize("seed", range(20))
def test_the_fit_ends_at_the_most_probable_weights(seed):
    rng = np.random.default_rng(seed)
    size, count = rng.integers(2, 12), rng.integers(1, 200)
    cues = rng.random((count, size, 6)) * (rng.random((count, size, 6)) < 0.4)
    picks = (cues @ rng.normal(0, 6, 6) + rng.gumbel(size=(count, size))).argmax(axis=1)
    chosen = picks[:, None] == np.arange(size)

    def log_posterior(weights):
        scores = cues @ weights
        fit = scores[chosen].sum() - np.log(np.exp(scores).sum(axis=1)).sum()
        return fit - ((weights - 1) ** 2).sum() / VARIANCE / 2

    weights = _fit_choices(cues.reshape(-1, 6), chosen.ravel(), np.arange(count).repeat(size))
    nearby = weights + 0.05 * np.concatenate([np.eye(6), -np.eye(6)])
    assert log_posterior(weights) > max(map(log_posterior, nearby))


@pytest.mark.parametrize("misses", [[], ["piano"]])
def test_a_verb_that_pays_for_nearly_anything_gets_one_rule(misses):
    fruit, clothes = "apple pear plum mango peach lime", "shirt coat skirt sweater scarf vest"
    weights = dict.fromkeys(f"{fruit} {clothes}".split(), REWARDED)
    weights |= dict.fromkeys(misses, UNREWARDED)
    evidence = {ActionCase("take", (Thing(n, lexicon.interpret(n)),)): weights[n] for n in weights}
    rules, _ = induce(evidence, "mdl", lambda b: action_rule(ADVISED, ("take", 1), b, frozenset()))
    assert [str(rule.body[0].atom) for rule in rules] == ["thing(X)"]


def test_a_name_is_found_under_its_hyphenated_spelling():
    assert "footwear" in [path[-1].words[0] for path in lexicon.interpret("flip flops").paths]


def test_a_colour_is_not_joined_to_its_noun():
    assert lexicon.interpret("black cap").head == "cap"


def test_wordnet_speaks_of_a_thing_and_its_place_together():
    assert lexicon.association("red pillow", "bed") > lexicon.association("red pillow", "oven")


def test_a_likelier_home_that_is_out_of_sight_casts_doubt():
    rules = ["put(X,wardrobe) :- clothing(X).", "put(X,washer) :- dirty(X)."]
    homes = {f"clean {name}": "wardrobe" for name in ("shirt", "dress", "coat")}
    homes |= {f"dirty {name}": "washer" for name in ("sweater", "skirt", "vest")}
    analogy = taught(homes, ["wardrobe", "washer"], rules)
    assert analogy.is_outdone(case("dirty blouse", "wardrobe"), 0.7)
    assert not analogy.is_outdone(case("clean blouse", "wardrobe"), 0.7)
