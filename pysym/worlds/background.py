"""The parts of a user's background that planning can use: named goals, and laws of their own."""

from collections.abc import Collection, Sequence

from pysym.errors import InputError
from pysym.logic.ordering import ordered
from pysym.logic.terms import Rule, atom
from pysym.solvers.asp_syntax import normal_rules
from pysym.worlds.laws.compiled import Body, Dynamics
from pysym.worlds.laws.induction import Law
from pysym.worlds.laws.transitions import ENDS, GOAL
from pysym.worlds.perceive.frame import Signature
from pysym.worlds.plan.aims import restate, unfolded


def definitions(background: str) -> list[Rule]:
    """The rules of the predicates that normal rules alone define."""
    rules = normal_rules(background, "the background")
    facts = {rule.head.signature for rule in rules if not rule.body}
    return [rule for rule in rules if rule.head.signature not in facts]


def own_laws(
    rules: Sequence[Rule], model: Dynamics, vocabulary: Collection[Signature]
) -> list[Law]:
    """The rules for `goal` and `ends`, as laws."""
    return [
        Law((rule.head,), _local(restate(body, model, vocabulary), rule))
        for rule in rules
        if rule.head in (GOAL, ENDS)
        for body in unfolded(rule.body, rules)
    ]


def _local(body: Body, rule: Rule) -> Body:
    """A body that joins things to the anchor's place, as one that speaks of offsets from it."""
    here = next((fact.args for fact, negated in body if fact.name == "anchor" and not negated), ())
    local = []
    for literal in body:
        (name, args), negated = literal
        if name == "cell" and args[1:] == here:
            local.append(literal._replace(atom=atom("near", args[0], 0, 0)))
        elif name == "cell" or (name == "anchor" and (negated or isinstance(args[0], int))):
            raise InputError(f"{rule} must place things at the anchor, or use near(Label,DX,DY)")
        elif name != "anchor":
            local.append(literal)
    return ordered(local)
