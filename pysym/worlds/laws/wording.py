"""Laws in plain words, and as the rules of a theory."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from pysym.core.theory import ScoredRule
from pysym.logic.printer import format_literal, format_term
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var
from pysym.worlds.laws.bias import label_of
from pysym.worlds.laws.compiled import acts
from pysym.worlds.laws.induction import Law
from pysym.worlds.laws.transitions import ENDS, GOAL, offset_of
from pysym.worlds.perceive.frame import Bound, Frame, xy

HEADS = {("move", 2), ("turn", 1), ("add", 1), ("del", 1), ("vanish", 1), ("become", 2)}
HEADS |= {GOAL.signature, ENDS.signature}


class LawWording:
    """Facts read as the world writes them, with offsets from the anchor for coordinates."""

    def __init__(self, frame: Frame, names: Mapping[int, str]) -> None:
        self._frame, self._names = frame, names

    def action(self, action: int) -> str:
        return self._names.get(action, f"action {action}").upper()

    def law(self, law: Law) -> str:
        action = acts(law)
        if action is None:
            parts = ("not " * negated + self.fact(fact) for fact, negated in law.body)
            return f"{'GOAL' if GOAL in law.heads else 'ENDS'} : {' ∧ '.join(parts) or 'always'}"
        order = ("move", "turn", "add", "become", "del", "vanish")
        heads = sorted(law.heads, key=lambda head: order.index(head.name))
        words = ["; ".join(self._effects(*each) for each in groupby(heads, lambda h: h.name))]
        needs = [self.fact(fact) for fact, _ in tests(law) if not _]
        bans = [fact for fact, negated in law.body if negated]
        edges = [fact for fact in bans if fact.name == "outside"]
        words += ["if " + ", ".join(needs)] * bool(needs)
        unless = [self.fact(fact) for fact in bans if fact not in edges]
        words += ["unless " + " or ".join(unless)] * bool(unless)
        words += [self._within(fact, law) for fact in edges]
        return f"{self.action(action)} : {' '.join(words)}"

    def fact(self, fact: Struct) -> str:
        name, args = fact
        if name == "near":
            return _spaced(self._frame.join(label_of(fact), *map(_signed, args[1:])))
        if name == "now":
            return format_term(args[0])
        if name == "present":
            return f"any {self._anywhere(args[0])}"
        if name == "alone":
            return f"any {self._anywhere(args[0])} alone"
        if name == "together":
            return " on ".join(format_term(label) for label in args)
        if name == "did" and isinstance(args[0], int):
            return f"after {self.action(args[0])}"
        if name in COMPARISONS:
            return format_literal(Literal(fact))
        return _spaced(Struct(name, tuple(map(_signed, args[: max(self._frame.axes, 1)]))))

    def _anywhere(self, label: Term) -> str:
        return format_term(self._frame.join(label_of(Struct("", (label,))), Var("_"), Var("_")))

    def _effects(self, name: str, heads: Iterable[Struct]) -> str:
        if name in ("add", "del"):
            return f"{name} " + ", ".join(self.fact(label_of(head)) for head in heads)
        if name in ("vanish", "become"):
            changes = (" to ".join(map(self._anywhere, head.args)) for head in heads)
            return ("del every " if name == "vanish" else "turn every ") + ", ".join(changes)
        return "; ".join(map(self.fact, heads))

    def _within(self, edge: Struct, law: Law) -> str:
        offset = xy(offset_of(edge) or 0j)
        bounds = [bound for bound, step in zip(self._frame.bounds, offset, strict=False) if step]
        ranges = " and ".join(dict.fromkeys(map(_range, bounds)))
        if Struct("move", edge.args) in law.heads:
            return f"within {ranges}"
        return f"with {self.fact(edge).removeprefix('outside')} within {ranges}"


def tests(law: Law) -> list[Literal]:
    """The law's conditions, less its action and the facts that it deletes, which must hold."""
    implied = {head.args[0] for head in law.heads if head.name == "del"}
    implied |= {Struct("present", head.args) for head in law.heads if head.name == "vanish"}
    return [x for x in law.body if x.atom.name != "does" and (x.negated or x.atom not in implied)]


def parameters(laws: Sequence[Law]) -> int:
    """The choices that the laws make: one for each effect and condition, two for a move."""
    heads = [head for law in laws for head in law.heads if head not in (GOAL, ENDS)]
    return sum(len(tests(law)) for law in laws) + sum(1 + (h.name == "move") for h in heads)


def to_rules(laws: Iterable[Law], wording: LawWording) -> tuple[ScoredRule, ...]:
    """A rule for each head. The first rule of a law carries its wording and its bits."""
    return tuple(
        ScoredRule(
            Rule(head, law.body),
            law.bits * (not k),
            law.support,
            law.errors,
            wording.law(law) * (not k),
        )
        for law in laws
        for k, head in enumerate(law.heads)
    )


def _signed(number: Term) -> Term:
    return Var(f"{number:+d}") if isinstance(number, int) and number > 0 else number


def _spaced(fact: Struct) -> str:
    return f"{fact.name}({', '.join(map(format_term, fact.args))})"


def _range(bound: Bound) -> str:
    low, high, reading = bound
    if reading is None:
        return f"[{low},{high})"
    name = reading.name if len(reading.args) == 1 else str(reading)
    return f"[{low},{name}{f'{high:+d}' if high else ''})"
