"""What the agent learns from reward, and how it lifts it."""

import pytest

from pysym import TextAgent
from pysym.envs.text_game import play
from pysym.envs.tidy import LEVELS, TidyGame
from pysym.textgames.predicates import is_operator


def rules(agent):
    return [str(scored.rule) for scored in agent.theory.rules if not is_operator(scored.rule)]


def operators(agent):
    return [str(scored.rule) for scored in agent.theory.rules if is_operator(scored.rule)]


def test_one_reward_gives_a_specific_rule(teach):
    agent = TextAgent(fallback="explorer")
    assert rules(agent) == []
    teach(agent, "red apple", "fridge")
    assert rules(agent) == ["insert(X,fridge) :- apple(X)."]


def test_a_rule_that_fires_unrewarded_gains_an_exception(teach, kitchen):
    agent = TextAgent(fallback="explorer")
    for apple in ("apple", "red apple", "green apple"):
        teach(agent, apple, "fridge")
    teach(agent, "rotten green apple", "bin")
    assert "insert(X,fridge) :- apple(X), not rotten(X)." in rules(agent)
    assert agent.act(*kitchen("rotten yellow apple")) == "insert rotten yellow apple into bin"


@pytest.mark.parametrize("lift", ["exhaustive", "gain2", "gain3", "mdl", "none"])
def test_lifting_reaches_an_unseen_fruit(lift, teach, kitchen):
    agent = TextAgent(lift, fallback="explorer")
    for thing, home in [
        ("apple", "fridge"),
        ("hammer", "bin"),
        ("pear", "fridge"),
        ("plum", "fridge"),
    ]:
        teach(agent, thing, home)
    command = agent.act(*kitchen("mango"))
    if lift == "none":
        assert not any("fruit" in rule for rule in rules(agent))
        assert not agent.reason.path
    else:
        assert command == "insert mango into fridge"
        assert agent.reason.source == "rule"
        assert agent.reason.path[:2] == ("mango.n.02", "edible_fruit.n.01")


def test_the_steps_before_a_reward_are_credited(tidier):
    assert "add(carried(A)) :- applied(take(A))." in operators(tidier)
    assert "add(can_close(A)) :- applied(open(A))." in operators(tidier)
    needs = next(rule for rule in operators(tidier) if rule.startswith("possible(insert"))
    assert "carried(A)" in needs and "can_close(B)" in needs
    assert "informs(go(X)) :- unexplored(X)." in rules(tidier)


def test_rules_carry_over_to_unseen_things(tidier):
    games = [TidyGame(level, seed, unseen=True) for level in LEVELS for seed in range(2)]
    outcomes = [play(tidier, game) for game in games]
    assert all(outcome.score == 1 for outcome in outcomes)
    assert sum(outcome.steps for outcome in outcomes) < 3.6 * sum(g.max_score for g in games)


def test_a_recipe_is_followed_by_rules_learned_from_reward():
    agent = TextAgent(fallback="explorer")

    def cook(food, way):
        """Returns how many steps the reward took, or None if the food was spoilt."""
        commands = ["examine scroll", f"drop {food}", f"boil {food}", f"bake {food}"]
        agent.reset()
        text = "-= Galley =-"
        for step in range(1, 9):
            command = agent.act(text, commands)
            cooked = command in commands[2:]
            agent.learn(command == f"{way} {food}", cooked or step == 8)
            if cooked:
                return step if command == f"{way} {food}" else None
            text += f"\nMethod:\n  {way} the {food}\n\n" * (command == "examine scroll")

    for food in ["egg", "yam", "leek", "cod", "ham", "kale"] * 3:
        for way in ("boil", "bake"):
            cook(food, way)
    assert {"boil(X) :- told(X,boil).", "informs(examine(X)) :- scroll(X)."} <= {*rules(agent)}
    assert [cook("turnip", "bake"), cook("turnip", "boil")] == [2, 2]


def test_a_recipe_read_after_the_reward_is_still_worth_reading():
    script = iter(["boil egg", "examine scroll", "look"])
    agent, text = TextAgent(fallback=lambda *_: next(script)), "-= Galley =-"
    agent.reset()
    for step in range(3):
        command = agent.act(text, ["examine scroll", "drop egg", "boil egg", "look"])
        agent.learn(command == "boil egg", step == 2)
        text += "\nMethod:\n  boil the egg\n\n" * (command == "examine scroll")
    assert "informs(examine(X)) :- scroll(X)." in rules(agent)


def test_a_lid_is_opened_though_training_never_had_one(teach, kitchen):
    agent = TextAgent(fallback="explorer")
    teach(agent, "apple", "fridge")
    commands = ["drop apple", "insert apple into bin", "close bin", "open fridge", "look"]
    assert agent.act("-= Kitchen =-", commands) == "open fridge"
    agent.learn(0, False)
    assert agent.act(*kitchen("apple")) == "insert apple into fridge"
