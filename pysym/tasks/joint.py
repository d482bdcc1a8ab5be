"""Learn beside a background that defines, uses or constrains a target, or has several answer sets.

abduce    what the heads' atoms must and must not be, for the examples to hold
propose   the relational engine finds rules for those atoms, in one view of them after another
choose    clingo picks among all the rules so far, with the background in the program
stop      once the choice, solved afresh, gets right what can be got right
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pysym.core import bits
from pysym.errors import InputError, did_you_mean
from pysym.las.abduction import Abduced, abduce, half_written, opening, rules_of
from pysym.las.coverage import as_source
from pysym.las.engine_rules import EngineRules, EngineRun
from pysym.las.short_rules import inferred_modes, short_rules
from pysym.las.together import Evidence
from pysym.logic.program import Dependencies, Signature, atoms, is_value
from pysym.logic.terms import Rule, Struct
from pysym.relational.attempts import FLIPS, RARE_ERRORS
from pysym.relational.bias.directives import Bias
from pysym.solvers.asp_consequences import consequences
from pysym.solvers.asp_source import NoAnswerSetError
from pysym.tasks.asp_background import AspBackground
from pysym.tasks.joint_choice import Chooser, JointTheory, may_split
from pysym.tasks.options import SolveOptions

PLAIN = 4
"""Literals for each head. A theory that fits and is no longer leaves no doubt."""
BRIEF_BODY = 3
"""The longest body in a brief look."""
BLAMES = 3
"""How often the engine is shown what depends on the heads, less what has misled it before."""
FEW_ATOMS = 40
"""Up to so many abduced atoms of an unobserved head are offered as facts: a table of effects."""
SHORT_RULES, GROUND_RULES = 2000, 400_000
"""The most rules that are enumerated, and the most of them times the background's atoms."""


class View(NamedTuple):
    """One guess at the heads' atoms, and the facts from which rules are to derive them."""

    true: Sequence[Struct]
    false: Sequence[Struct]
    facts: Sequence[Struct]
    is_brief: bool = False
    """Whether to look only at short rules without constants, which takes next to no time."""


class JointSearch:
    """`best` is a theory at every moment, so the search may be cut off."""

    def __init__(
        self, background: AspBackground, bias: Bias, options: SolveOptions, where: str
    ) -> None:
        self.background, self.bias, self.options = background, bias, options
        self.chooser = Chooser(background)
        self.stages = _stages(background, bias, where)
        """The sets of heads to try, one after another."""
        self.in_hand: dict[Rule, float] = {}
        """The engine's latest rules for each head, for a run that is cut short."""
        self._evidence = self.chooser.evidence
        self._chosen: dict[Rule, float] = {}
        self._spares: dict[Rule, float] = {}
        self._proposals: dict[object, EngineRules] = {}
        self._literal_bits = 0.0
        self._is_clean = options.mode == "exact"
        """Whether the engine's rules for data that it took to be clean have fitted them."""

    @property
    def heads(self) -> list[Signature]:
        return list(dict.fromkeys(head for stage in self.stages for head in stage))

    @property
    def is_noisy(self) -> bool:
        return not self._is_clean

    @property
    def best(self) -> JointTheory | None:
        """None if the background has no answer set with any theory that was tried."""
        found = filter(None, self.chooser.scored.values())
        if self._is_clean:
            return min(found, key=lambda each: each.strict_cost, default=None)
        return min(found, key=self.chooser.bits, default=None)

    def run(self) -> None:
        """An InputError if no atoms of the heads could give the background an answer set."""
        base, is_possible = self.background, False
        self._rules = rules_of(base.sources)
        self.chooser.score({})
        for heads in sorted(self.stages, key=self._is_hopeless):
            if self.best and self.best.errors <= self._bearable(heads):
                return
            self._heads, self._varying = heads, base.dependants(heads) | set(heads)
            self._fixed = [each for each in base.facts if each.signature not in self._varying]
            self._given = [each for each in base.facts if each.signature in heads]
            self._is_recursive = not set(heads).isdisjoint(Dependencies(self._rules).recursive())
            self._least_errors = 0
            if set(heads) <= set(base.observed):
                is_settled = any(map(self._try, self._observed_views()))
                if is_settled or (self._is_unread(heads) and self.best):
                    continue
            if found := self._abduced(heads):
                is_possible = True
                self._learn(found)
                self._relearn()
        if not is_possible and not self.best:
            names = ", ".join(f"{name}/{arity}" for name, arity in self.heads)
            raise NoAnswerSetError(
                f"{base.sources[0].name}: no answer set, whatever holds of {names}"
            )

    def _is_hopeless(self, heads: Sequence[Signature]) -> bool:
        """Whether the background derives negatives that no rule for these heads takes back."""
        wrong = self.best.wrong.negatives if self.best else {}
        return bool(heads) and len(wrong) > FLIPS and self._is_unread(heads)

    def _is_unread(self, heads: Sequence[Signature]) -> bool:
        """Whether the background only defines the heads, so that their examples say it all."""
        read = {each.signature for rule in self._rules for each, _ in atoms(rule.body)}
        is_signed = any(name.startswith("-") for name, _ in (*self.background.defined, *heads))
        return self.background.has_one_answer_set and read.isdisjoint(heads) and not is_signed

    def _bearable(self, heads: Sequence[Signature]) -> float:
        """A flipped label or two are no reason to add to a predicate that no example is of."""
        base = self.background
        is_named = {*base.unknown, *base.observed, *self.bias.heads}.issuperset(heads)
        if is_named or self.options.mode == "exact":
            return 0
        return min(FLIPS, RARE_ERRORS * sum(map(len, self._evidence)))

    def _abduced(self, heads: Sequence[Signature], beside: Sequence[Rule] = ()) -> Abduced | None:
        base, sources = self.background, [*self.background.sources, as_source(beside)]
        text = opening(heads, self._rules, base.facts, self._evidence, self._varying)
        return abduce(sources, text, self._evidence, self._varying, base.constants, base.deadline)

    def _relearn(self) -> None:
        """Each head again, beside the others' rules, which may spare it some of its exceptions."""
        for head in self._heads:
            rules = self.best.rules if self.best else {}
            others = [rule for rule in rules if rule.head.signature != head]
            is_long = sum(rule.size for rule in rules if rule not in others) > PLAIN
            if is_long and others and (found := self._abduced([head], others)):
                false = [*found.forbidden, *self._evidence.negatives]
                self._try(View(found.least, false if self._evidence.negatives else [], self._fixed))

    def _observed_views(self) -> Iterator[View]:
        """The examples as they stand, which need no abduction and mostly suffice."""
        true, false = map(list, self._evidence)
        known = set(self._given)
        new = [each for each in true if each not in known]
        if self._is_unread(self._heads):
            # No further rule can take back a negative that the background derives.
            self._least_errors = len(known.intersection(false))
            false = [each for each in false if each not in known]
        # Its recursion may leave only a base case to learn, which explains few examples by itself.
        if self._is_recursive:
            yield View(new, false, self._fixed, is_brief=True)
        if self._given and (self.bias.is_open or "enable_recursion" in self.bias.flags):
            # Rules that lead from half of the true atoms to the rest may well lead to all.
            seen, rest = self._given + new[::2], new[1::2]
            if any(arity > 1 for _, arity in self._heads):
                yield View(rest, false, self._fixed + seen, is_brief=True)
            yield View([*self._given, *true], false, self._fixed + self._given)
        yield View(new, false, self._fixed)

    def _learn(self, found: Abduced) -> None:
        base, fixed, (positives, negatives) = self.background, self._fixed, self._evidence
        if base.has_one_answer_set:
            self._least_errors = len(found.unexplained)
        false = [*found.forbidden, *negatives]
        # With positives only, the engine assumes most other atoms false, unless it is given some.
        checked = false if negatives else []
        if any(self._try(View(true, checked, fixed)) for true in (found.least, found.needed)):
            return
        if self._try_facts(found):
            return
        if negatives and self._try_dependants(View(found.least, false, fixed), found.world):
            return
        true = {*found.least, *self._given, *positives}
        idle = [each for each in found.allowed if each not in true]
        others = [View(found.least, false + idle, fixed), View(found.allowed, checked, fixed)]
        if not base.has_one_answer_set:
            only = {each.signature for each in fixed}
            if sure := consequences("cautious", base.sources, only, base.constants, base.deadline):
                others.insert(0, View([*found.least, *positives], checked, sure))
        if not any(map(self._try, others)) and negatives:
            self._try_short_rules(found)

    def _try(self, view: View) -> bool:
        """Offer the engine's rules for each head. True if there is no call for more."""
        before = len(self._proposals)
        proposals = list(self._proposed(view))
        if view.is_brief:
            self._choose_shortest()
        elif len(self._proposals) > before:
            self._choose(not any(each.is_noisy for each in proposals))
        return self._is_settled(bool(proposals) and all(each.is_convincing for each in proposals))

    def _try_dependants(self, view: View, world: Sequence[Struct]) -> bool:
        """What depends on the heads may be their cause, as in a toggle, or merely their effect."""
        usable = {each.signature for each in world}.intersection(self.bias.bodies or self._varying)
        usable.difference_update(self._heads)
        for _ in range(BLAMES):
            if not usable:
                break
            wider = view._replace(facts=[*view.facts, *(a for a in world if a.signature in usable)])
            if self._try(wider):
                return True
            kept = self.best.rules if self.best else {}
            unused = [r for each in self._proposed(wider) for r in each.chosen if r not in kept]
            if not (blamed := usable & {goal.atom.signature for r in unused for goal in r.body}):
                break
            usable -= blamed
        return False

    def _try_short_rules(self, found: Abduced) -> None:
        """Where examples can be explained in many ways, no one view may show the simplest."""
        base, evidence = self.background, self._evidence
        known = [*base.facts, *evidence.positives, *evidence.negatives, *found.least]
        modes = inferred_modes(self._heads, self._rules, known, self._varying, self.bias)
        most = min(SHORT_RULES, GROUND_RULES // len(known))
        short = short_rules(modes, self._varying, self.bias, most, base.deadline)
        rules = [rule for rule in short if not may_split(rule, self._varying)]
        self._try_rules(rules, not any(each.is_noisy for each in self._proposals.values()))

    def _try_facts(self, found: Abduced) -> bool:
        """A few unobserved atoms may just be so, as in a table of effects. Numbers are no names."""
        unseen = [each for each in found.least if each.signature not in self.background.observed]
        named = [a for a in unseen if len(a.args) != 1 and int not in map(type, a.args)]
        if self.bias.is_open and len(named) <= FEW_ATOMS:
            self._try_rules(list(map(Rule, named)), looks_clean=len(named) <= PLAIN)
        return self._is_settled(is_convincing=False)

    def _try_rules(self, rules: Sequence[Rule], looks_clean: bool) -> None:
        """Offer rules that are not the engine's. Each constant costs as much as a literal."""
        literal_bits = self._literal_bits or bits.choice(len(rules) + 2)
        for rule in rules:
            args = (arg for each in (rule.head, *(a for a, _ in rule.body)) for arg in each.args)
            self._spares.setdefault(rule, (rule.size + sum(map(is_value, args))) * literal_bits)
        if rules:
            self._choose(looks_clean or self._is_clean, widely=True)

    def _proposed(self, view: View) -> Iterator[EngineRules]:
        options, (positives, negatives) = self.options, self._evidence
        for head in self._heads:
            true = {a: positives.get(a, 1) for a in view.true if a.signature == head}
            false = {a: negatives.get(a, 1) for a in view.false if a.signature == head}
            facts = [a for a in view.facts if a.signature == head or a.signature not in self._heads]
            if true.keys() <= set(facts):
                continue
            key = frozenset(true), frozenset(false), frozenset(facts), view.is_brief
            if key not in self._proposals:
                deadline = self.background.deadline
                bias = _brief(self.bias, facts, head) if view.is_brief else self.bias
                engine = EngineRun(
                    Evidence(true, false), facts, bias, options.mode, options.seed, deadline
                )
                try:
                    engine.search()
                finally:
                    self._proposals[key] = engine.proposal()
                    self._offer(self._proposals[key])
            yield self._proposals[key]

    def _offer(self, found: EngineRules) -> None:
        """A literal costs the same in every view. An invented name keeps its first meaning."""
        self._literal_bits = self._literal_bits or found.literal_bits
        scale = self._literal_bits / found.literal_bits
        invented = {rule.head.signature for rule in found.chosen}.difference(self._heads)
        if invented.isdisjoint(rule.head.signature for rule in self._chosen):
            own = {rule: cost * scale for rule, cost in found.chosen.items()}
            heads = {rule.head.signature for rule in own}
            self._chosen |= own
            self.in_hand = own | {
                r: b for r, b in self.in_hand.items() if r.head.signature not in heads
            }
        self._spares |= {rule: cost * scale for rule, cost in found.spares.items()}

    def _choose(self, looks_clean: bool, widely: bool = False) -> None:
        """First among the engine's own theories, which are few and quick to ground."""
        mode, every = self.options.mode, self._spares | self._chosen
        is_strict = mode == "exact" or (mode == "auto" and looks_clean)
        if is_strict and ((not widely and self._fits(self._chosen)) or self._fits(every)):
            return
        if mode != "exact":
            self.chooser.choose(every, self._varying, strict=False)

    def _choose_shortest(self) -> None:
        """A recursion could spread a stray rule's atoms over a whole type, so few are weighed."""
        for size in sorted({rule.size for rule in self._chosen})[:2]:
            if self._fits({r: cost for r, cost in self._chosen.items() if r.size <= size}):
                return
        self._chosen, self._spares = {}, {}

    def _fits(self, offers: dict[Rule, float]) -> bool:
        self.chooser.choose(offers, self._varying, strict=True)
        fits = any(each and not each.errors for each in self.chooser.scored.values())
        self._is_clean |= fits and self.options.mode != "noisy"
        return fits

    def _is_settled(self, is_convincing: bool) -> bool:
        best = self.best
        if not best or best.errors > self._least_errors or self.options.prove:
            return False
        return is_convincing or best.size <= PLAIN * len(self._heads)


def _brief(bias: Bias, facts: Sequence[Struct], head: Signature) -> Bias:
    """The bias less constants, recursion and invention."""
    known = sorted({each.signature for each in facts})
    flags = bias.flags - {"enable_pi", "enable_recursion"}
    limits = {**bias.limits, "max_body": min(BRIEF_BODY, bias.limits.get("max_body", BRIEF_BODY))}
    return replace(bias, bodies=bias.bodies or [head, *known], flags=flags, limits=limits)


def _stages(background: AspBackground, bias: Bias, where: str) -> list[list[Signature]]:
    """The bias's heads; else those that nothing defines, then the examples', then those between."""
    observed, unknown = background.observed, background.unknown
    if not background.positives and not unknown:
        raise InputError(f"{where}: no positive examples: write them as pos(name(a,b)).")
    names = {f"{name}/{arity}" for name, arity in (*observed, *unknown)}
    for name, arity in bias.heads:
        if not ({(name, arity)} | background.dependants([(name, arity)])).intersection(observed):
            hint = did_you_mean(f"{name}/{arity}", names)
            raise InputError(
                f"{bias.where(name)}: no example is of {name}/{arity}, or depends on it{hint}"
            )
    heads = list(bias.heads) or [*unknown, *sorted(background.positives)]
    varying = background.dependants(heads) | set(heads)
    for name, arity in observed:
        if (name, arity) not in varying and (name, arity) not in background.defined:
            cause = "no head_pred" if bias.heads else "no positive example"
            hint = did_you_mean(f"{name}/{arity}", {f"{p}/{n}" for p, n in heads})
            raise InputError(
                f"{where}: there are examples of {name}/{arity}, which has {cause}{hint}"
            )
    for (name, arity), place in unknown.items():
        if (name, arity) not in bias.heads:
            notes = list(background.notes)
            background.undefined(f"{name}/{arity}", place, background.dependants([(name, arity)]))
            if not bias.heads:  # it is no slip, and will be learned
                background.notes = notes
    for name, arity in bias.bodies:
        if (name, arity) not in varying and (name, arity) not in background.defined:
            background.undefined(f"{name}/{arity}", bias.where(name), bias.bodies)
    if bias.heads:
        return [heads]
    stages = [list(unknown), heads] if unknown and background.positives else [heads]
    layers = half_written(rules_of(background.sources), observed)
    return stages + [[*unknown, *layer] for layer in layers]
