"""A user's background, sorted into what is observed, what is unfolded, and what is a law."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from pysym.core.unfold import unfold
from pysym.errors import LimitError
from pysym.logic.matching import fits
from pysym.logic.program import Dependencies, Signature, Statement
from pysym.logic.terms import ANY, Literal, Rule, Struct, atom
from pysym.solvers.asp_syntax import read_program
from pysym.worlds.perceive.frame import flatten
from pysym.worlds.preamble import as_normal_rule

EFFECTS = {("move", 2), ("turn", 1), ("add", 1), ("del", 1), ("vanish", 1), ("become", 2)}
HEADS = EFFECTS | {("goal", 0), ("ends", 0)}
LAW_TERMS = {("near", 3), ("now", 1), ("present", 1), ("together", 2), ("alone", 1)}
LAW_TERMS |= {("cell", 3), ("anchor", 2), ("outside", 2), ("does", 1), ("did", 1)}
LAW_TERMS |= {("twice", 1), ("beside", 3), ("around", 3)}
RESERVED = HEADS | LAW_TERMS | {("placed", 3)}
MAX_BODIES = 256
"""Into how many alternatives one rule may unfold. The planner tests each of them."""


class WorldBackground:
    """The statements of a background, and some further `rules`."""

    def __init__(self, text: str, rules: Sequence[Rule] = ()) -> None:
        program = read_program(text, "the background")
        own = [Statement(fact, (), f"{fact}.") for fact in program.facts] + program.statements
        self.statements = [(each.head, each, as_normal_rule(each)) for each in own if each.head]
        self.is_normal = all(map(as_normal_rule, own))
        graph = Dependencies([*own, *(Statement(*rule, "") for rule in rules)])
        hard = {head.signature for head, _, rule in self.statements if rule is None}
        hard |= {*graph.recursive(), *EFFECTS, *LAW_TERMS}
        normal = [*(rule for _, _, rule in self.statements if rule), *rules]
        self._helpers = [rule for rule in normal if rule.head.signature not in hard]
        self._stated = {rule.head.signature for rule in self._helpers if not rule.body}
        self.called = set[Signature]().union(*graph.uses.values())
        tables = self._stated & set[Signature]().union(*map(graph.below, EFFECTS))
        tables |= {(name, arity) for name, arity in self._stated if not arity}
        self.unobserved = tables | {each for each in graph.uses if graph.below(each) & RESERVED}
        """The predicates that only serve laws: tables, flags, and what is said in their terms."""

    def definitions(self, vocabulary: set[Signature]) -> list[Rule]:
        """The rules to unfold. A predicate that has facts, and is observed, stays as it is."""
        observed = self._stated & vocabulary
        return [rule for rule in self._helpers if rule.head.signature not in observed]

    def names_a_layout(self, fact: Struct, placed: frozenset[Signature]) -> bool:
        """Whether an atom without arguments says how things lie, as `on_key` does. It serves as an
        aim; were it observed, every move would seem to have it as an effect."""
        with suppress(LimitError):
            ways = unfold(Rule(fact, (Literal(fact),)), self._helpers, MAX_BODIES)
            needs = ({flatten(x).signature for x, no in way.body if not no} for way in ways)
            return all(each & placed for each in needs)
        return False


@lru_cache(maxsize=64)
def reading(
    text: str, observed: frozenset[Signature], placed: frozenset[Signature]
) -> tuple[set[Signature], Callable[[Struct], bool]]:
    """The predicates that a background adds to no observation, and a test of whether an observed
    fact can matter to the others."""
    background = _parsed(text)
    heads = {head.signature for head, _, _ in background.statements}
    layouts = {x for x in heads if not x[1] and background.names_a_layout(Struct(x[0]), placed)}
    hidden = RESERVED | (background.unobserved - observed) | layouts
    if not background.is_normal or "#" in text:
        return hidden, lambda fact: fact.name in text
    if heads <= hidden:
        return hidden, lambda _: False
    calls = (x.atom for _, _, rule in background.statements if rule for x in rule.body)
    patterns = {
        atom(name, *(x if isinstance(x, str) else ANY for x in args)) for name, args in calls
    }
    return hidden, lambda fact: any(fits(pattern, fact) for pattern in patterns)


_parsed = lru_cache(maxsize=8)(WorldBackground)
