"""A policy's rules, read so that they can be run on an observation, and put in words."""

from collections.abc import Iterator, Sequence

from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.logic.matching import index, satisfied
from pysym.logic.terms import COMPARISONS, Rule, Var, instantiate
from pysym.worlds.laws.law import offset_of
from pysym.worlds.laws.reading import RuleReader
from pysym.worlds.laws.wording import LawWording
from pysym.worlds.perceive.belief import Belief
from pysym.worlds.program import WorldProgram

CASE = "now"
_FIRST_MATCH = {("rule", 3), ("outcome", 2), ("overruled", 2), ("decided_by", 2)}


class ActionList:
    """The `rules` of a theory. Making one raises an InputError if some rule cannot be run."""

    def __init__(
        self, rules: Sequence[ScoredRule], world: WorldProgram, wording: LawWording
    ) -> None:
        plain = [scored.rule for scored in rules]
        reader = RuleReader(world.frame, world.vocabulary, world.background, plain)
        self.left_out = world.excuse(reader.redefined(_FIRST_MATCH))
        self.rules, self._offsets = list(rules), world.frame.offsets
        self.ways: dict[int, list[tuple[int, Rule]]] = {}
        """By its number: each way in which a rule applies, with that rule's place in `rules`."""
        for place, rule in enumerate(plain):
            if rule.head.name != "rule":
                reader.require_helper(rule)
                continue
            number, action = numbered_action(rule)
            if number in self.ways:
                raise InputError(f"{rule.head} has the number of another rule")
            if world.actions and action not in world.actions:
                raise InputError(f"{rule.head} names an action that the world lacks")
            ways = reader.alternatives(reader.terms.linked(rule, only_new=True), anywhere=True)
            for literal in (x for way in ways for x in way.body):
                if literal.atom.name in ("does", "did"):
                    raise InputError(f"a policy has no memory, and cannot test {literal}")
                if literal.atom.name == "outside" and offset_of(literal.atom) not in self._offsets:
                    raise InputError(f"a policy cannot test {literal}: it is too far off")
            self.ways[number] = [(place, way) for way in ways]
            gloss = "; ".join(_words(way, action, wording) for way in ways)
            self.rules[place] = self.rules[place]._replace(gloss=gloss)
        self.ways = dict(sorted(self.ways.items()))

    def is_closed(self) -> bool:
        """Whether some rule always applies, so that none after it could."""
        return any(not way.body for ways in self.ways.values() for _, way in ways)

    def choices(self, belief: Belief) -> Iterator[tuple[int, str]]:
        """The action of each rule that applies, in order, and that rule in words."""
        near = belief.context(self._offsets)
        cells = {place - belief.place: content for place, content in belief.cells.items()}
        known = index(near._replace(cells=tuple((cells | dict(near.cells)).items())).facts())
        for place, way in (each for ways in self.ways.values() for each in ways):
            if satisfied(way.body, known):
                yield numbered_action(way)[1], self.rules[place].gloss


def numbered_action(rule: Rule) -> tuple[int, int]:
    """The number of a policy's rule, and its action."""
    match rule.head.args:
        case (int(number), case, int(action)) if case == CASE:
            return number, action
    raise InputError(f"{rule.head} is not rule(Number,{CASE},Action), in the rule {rule}")


def _words(rule: Rule, action: int, wording: LawWording) -> str:
    """`IF see(goal, _, _, _, >0) THEN forward`: a sign stands in place of its coordinate."""
    compared = [
        fact
        for fact, negated in rule.body
        if fact.name in COMPARISONS and not negated and isinstance(fact.args[1], int)
    ]
    signs = {v: Var(f"{f.name}{f.args[1]}") for f in compared if isinstance(v := f.args[0], Var)}
    tests = [
        ("NOT " if negated else "") + wording.fact(instantiate(fact, signs))
        for fact, negated in rule.body
        if fact not in compared
    ]
    name = wording.action(action).lower()
    return f"IF {' AND '.join(tests)} THEN {name}" if tests else f"ELSE {name}"
