"""Read rules, learned or written by hand, as laws that can be run; or refuse them by name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product

from pysym.core.theory import ScoredRule
from pysym.core.unfold import unfold
from pysym.errors import InputError, LimitError, did_you_mean
from pysym.logic.matching import UndefinedError, fits, satisfied, value
from pysym.logic.ordering import runnable
from pysym.logic.program import Signature, is_operation
from pysym.logic.terms import (
    ANY,
    ARITHMETIC,
    COMPARISONS,
    Literal,
    Rule,
    Struct,
    Term,
    Var,
    atom,
    variables,
)
from pysym.logic.unification import occurrences, substituted, unify, without_equations
from pysym.worlds.laws.conditions import overlaid
from pysym.worlds.laws.law import ENDS, GOAL, TURNS, Body, Law, acts
from pysym.worlds.laws.own_terms import OwnTerms
from pysym.worlds.perceive.background import HEADS, LAW_TERMS, MAX_BODIES, RESERVED, WorldBackground
from pysym.worlds.perceive.frame import FARTHEST, REACH, Frame, flatten

IsFixture = Callable[[Struct], bool]
"""Whether no law puts a label anywhere. Of such a thing, `at(goal,0,0)` means "at the anchor"."""

_PROBED = 12
"""Offsets up to this are tried, to tell whether a rule's comparisons keep them within reach."""
_LABELS = {"near": 1, "now": 1, "cell": 1, "present": 1, "vanish": 1, "alone": 1}
_LABELS |= {"together": 2, "become": 2, "twice": 1, "beside": 1, "around": 1}
_UNAIMABLE = {("does", 1), ("did", 1), ("outside", 2), ("beside", 3), ("around", 3)}


class RuleReader:
    """Restates rules in the terms of `asp/world.lp`, with the background's helpers unfolded."""

    def __init__(
        self, frame: Frame, vocabulary: set[Signature], background: str, rules: Sequence[Rule] = ()
    ) -> None:
        self._frame, self._vocabulary = frame, vocabulary
        self._background = WorldBackground(background, rules)
        self.terms = OwnTerms(self._background, vocabulary)
        helpers = self._background.definitions(vocabulary)
        self._definitions = [*map(self.terms.linked, helpers), *self.terms.definitions()]
        self._defined = {rule.head.signature for rule in self._definitions}

    def laws(self, rules: Sequence[ScoredRule], actions: Sequence[int]) -> list[Law]:
        """The laws of a theory's rules."""
        laws: list[Law] = []
        for number, (rule, bits, _, _, gloss) in enumerate(rules):
            found = self._laws(self.terms.linked(rule, only_new=True), actions)
            if len(found) != 1:
                laws += found
            elif laws and laws[-1].sources and not gloss and (body := _shared(laws[-1], found[0])):
                heads, _, total, _, sources = laws[-1]
                laws[-1] = Law(heads + found[0].heads, body, total + bits, 0, (*sources, number))
            else:
                laws.append(found[0]._replace(bits=bits, sources=(number,)))
        return laws

    def background_laws(
        self, actions: Sequence[int], is_fixture: IsFixture
    ) -> tuple[list[Law], list[str]]:
        """The laws that the background states, and what is wrong with any that cannot be run."""
        laws, faults = list[Law](), self.terms.faults()
        for head, statement, rule in self._background.statements:
            if head.signature not in HEADS - self._vocabulary:
                continue
            if rule is None:
                faults.append(
                    f"a planner cannot run {statement.text} A law holds atoms, negations and"
                    " comparisons, without choices, aggregates or intervals"
                )
                continue
            try:
                fixtures = is_fixture if head in (GOAL, ENDS) else None
                laws += self._laws(self.terms.linked(rule), actions, fixtures)
            except InputError as error:
                faults.append(str(error))
        return laws, faults

    def alternatives(
        self, rule: Rule, anywhere: bool = False, is_fixture: IsFixture | None = None
    ) -> list[Rule]:
        """Rules that say the same by conditions alone. Only `anywhere` may leave an offset open."""
        try:
            found = list(self._unfolded(rule, is_fixture))
            if not anywhere:
                found = [placed for each in found for placed in _for_each_offset(each)]
            found = list(map(runnable, found))
            for fact, _ in (literal for each in found for literal in each.body):
                if not _is_condition(fact, anywhere):
                    raise InputError(f"{fact} is not a condition that can be tested")
        except InputError as error:
            raise type(error)(f"{error}, in the rule {rule}") from None
        return found

    def aim(self, body: Body, is_fixture: IsFixture) -> list[Body]:
        """The bodies, any of which meets an aim."""
        found = []
        for rule in unfold(
            self.terms.linked(Rule(atom("aim"), body)), self._definitions, MAX_BODIES
        ):
            for literal in rule.body:
                if literal.atom.signature in (self._defined | _UNAIMABLE) - self._vocabulary:
                    raise InputError(f"cannot aim at {literal}: state what should hold instead")
            restated = (x for each in rule.body for x in self._restated(each, is_fixture))
            found.append(runnable(Rule(rule.head, tuple(restated))).body)
        return found

    def redefined(self, signatures: set[Signature]) -> list[str]:
        """A fault for each addition of the background to predicates of which Python has a copy."""
        return self.terms.faults() + [
            f"a background cannot define {head.name}: {statement.text}"
            for head, statement, _ in self._background.statements
            if head.signature in signatures
        ]

    def _laws(
        self, rule: Rule, actions: Sequence[int], is_fixture: IsFixture | None = None
    ) -> list[Law]:
        if rule.head.signature not in HEADS:
            self.require_helper(rule)
            return []
        laws = []
        for each in _for_each_action(unfold(rule, self._definitions, MAX_BODIES), actions):
            for head, body in self.alternatives(each, is_fixture=is_fixture):
                tense = "did" if head in (GOAL, ENDS) else "does"
                timed = [x for x in body if x.atom.name in ("does", "did")]
                for k, literal in enumerate(timed):
                    if k or literal.negated or literal.atom.name != tense:
                        raise InputError(f"{literal} cannot be tested in the rule {rule}")
                    if actions and literal.atom.args[0] not in actions:
                        raise InputError(
                            f"{literal} names an action that the world lacks, in the rule {rule}"
                        )
                if not _is_head(head):
                    raise InputError(
                        f"{head} is not an effect that a law can have, in the rule {rule}"
                    )
                if tense == "does" and acts(body) is None:
                    raise InputError(f"{head} needs an action, does(A), in the rule {rule}")
                laws.append(Law((head,), body))
        return laws

    def require_helper(self, rule: Rule) -> None:
        """Refuse a rule unless it defines a new predicate that some other rule calls."""
        signature = rule.head.signature
        if (
            signature in RESERVED | self._vocabulary
            or signature not in self._defined & self._background.called
        ):
            raise InputError(
                f"{rule.head} is no head that can be run, nor a helper of one, in the rule {rule}"
            )

    def _unfolded(self, rule: Rule, is_fixture: IsFixture | None) -> Iterator[Rule]:
        for head, body in unfold(rule, self._definitions, MAX_BODIES):
            choices: list[list[Literal]] = []
            for literal in body:
                if literal.atom.signature in self._defined:
                    choices += self._refutations(literal, is_fixture)
                else:
                    choices += [[x] for x in self._restated(literal, is_fixture)]
            for count, chosen in enumerate(product(*choices)):
                if count > MAX_BODIES:
                    raise LimitError(f"there are over {MAX_BODIES} alternatives")
                yield self._local(Rule(_with_labels(head), chosen))

    def _refutations(
        self, negated: Literal, is_fixture: IsFixture | None
    ) -> Iterator[list[Literal]]:
        """For each way to derive a helper, the literals of which any one would block that way."""
        call = negated.atom
        for way in self._unfolded(Rule(call, (Literal(call),)), is_fixture):
            own = {var: n for var, n in occurrences(way).items() if var not in variables(call)}
            if way.head != _with_labels(call) or any(n > 1 for n in own.values()):
                raise InputError(f"{negated} cannot be tested: state what should hold instead")
            body = substituted(way, dict.fromkeys(own, ANY)).body
            yield [Literal(fact, not sign) for fact, sign in body]

    def _restated(self, literal: Literal, is_fixture: IsFixture | None) -> list[Literal]:
        frame, (fact, negated) = self._frame, literal
        known, flat = self._vocabulary - frame.clocks, flatten(fact)
        # Where the world has a predicate of the same name, only a law's own conditions prevail.
        clashing = known if is_fixture else known & {("cell", 3), ("anchor", 2)}
        if fact.signature in LAW_TERMS - clashing or fact.name in COMPARISONS:
            return [Literal(_with_labels(fact), negated)]
        if flat.signature not in known:
            words = sorted(f"{name}/{arity}" for name, arity in known)
            word = f"{fact.name}/{len(fact.args)}"
            raise InputError(
                f"unknown predicate {word} in {literal}: this world has {', '.join(words)}"
                + did_you_mean(word, words)
            )
        label, place = frame.split(flat)
        if not place:
            return [Literal(atom("now", flat), negated)]
        if frame.anchor and fits(frame.anchor, flat):
            where = Literal(atom("anchor", *place), negated)
            state = Literal(atom("now", label), negated)
            if frame.anchor.args.count(ANY) <= frame.axes or set(label.args) == {ANY}:
                return [where]
            if set(place[: frame.axes]) == {ANY}:
                return [state]
            if negated:
                raise InputError(f"cannot test {literal}: negate its place or its state alone")
            return [where, state]
        relative = frame.egocentric or (is_fixture and place == (0, 0) and is_fixture(label))
        return [Literal(atom("near" if relative else "cell", label, *place), negated)]

    def _local(self, rule: Rule) -> Rule:
        """A rule that joins things to the anchor's place, as one that speaks of offsets from it."""
        anchors = [fact for fact, negated in rule.body if fact.name == "anchor" and not negated]
        same: dict[Var, Term] = {}
        for other in anchors[1:]:
            same = unify(other, anchors[0], same) or same
        rule, body = substituted(without_equations(rule), same), []
        here = next((fact.args for fact, _ in rule.body if fact.name == "anchor"), (ANY, ANY))
        free = here[: self._frame.axes]
        for literal in rule.body:
            (name, args), negated = literal
            if name == "cell":
                offset = [k for k in map(_offset, args[1:], here) if k is not None]
                if len(offset) == 2 and not (self._frame.wraps and any(offset)):
                    body.append(Literal(atom("near", args[0], *offset), negated))
                    continue
            elif name == "anchor":
                if not negated and args == here and all(isinstance(x, Var) for x in free):
                    continue
            elif not any(var in free for var in variables(literal.atom)):
                body.append(Literal(_computed(literal.atom), negated))
                continue
            raise InputError(f"{literal} must place things by the anchor, or use near(Label,DX,DY)")
        return Rule(_computed(rule.head), tuple(body))


def _for_each_action(rules: Sequence[Rule], actions: Sequence[int]) -> Iterator[Rule]:
    """The rules, with each action in turn for the variable of a `does` or a `did`."""
    for rule in rules:
        for k, (fact, negated) in enumerate(rule.body):
            if (
                fact.signature in (("does", 1), ("did", 1))
                and not negated
                and isinstance(var := fact.args[0], Var)
            ):
                for action in actions:
                    body = (*rule.body[:k], Literal(atom(fact.name, action)), *rule.body[k + 1 :])
                    yield substituted(Rule(rule.head, body), {} if var == ANY else {var: action})
                break
        else:
            yield rule


def _for_each_offset(rule: Rule) -> list[Rule]:
    """The rule at each offset that its comparisons allow, if they allow only some within reach."""
    places = (x.atom.args[1:] for x in rule.body if x.atom.name == "near" and not x.negated)
    loose = sorted({x for place in places for x in place if isinstance(x, Var)} - {ANY}, key=repr)
    if len(loose) not in (1, 2):
        return [rule]
    tests = [
        x for x in rule.body if x.atom.name in COMPARISONS and {*variables(x.atom)} <= {*loose}
    ]
    rest, found = Rule(rule.head, tuple(x for x in rule.body if x not in tests)), []
    for offset in product(range(-_PROBED, _PROBED + 1), repeat=len(loose)):
        given: dict[Var, Term] = dict(zip(loose, offset, strict=True))
        if satisfied(substituted(Rule(GOAL, tuple(tests)), given).body, {}):
            if max(map(abs, offset)) > REACH:
                return [rule]
            found.append(substituted(rest, given))
    return found or [rule]


def _offset(term: Term, origin: Term) -> int | None:
    """How far the term lies from the origin, if it is that plus or minus a number."""
    match term:
        case Struct("+" | "-" as sign, (start, int(step))) if start == origin != ANY:
            return step if sign == "+" else -step
    return 0 if term == origin != ANY else None


def _computed(fact: Struct) -> Struct:
    """The atom with its arithmetic on numbers alone worked out."""
    args: list[Term] = []
    for arg in fact.args:
        if isinstance(arg, Struct):
            arg = _computed(arg)
            if is_operation(arg) and arg.name not in ARITHMETIC:
                raise InputError(f"{fact} has an operator other than + - * / \\ and **")
            if is_operation(arg) and all(isinstance(x, int) for x in arg.args):
                with suppress(UndefinedError):
                    arg = value(arg, {})
        args.append(arg)
    return Struct(fact.name, tuple(args))


def _with_labels(fact: Struct) -> Struct:
    """A parsed atom of a law, with bare labels such as `wall` as the structs that they are."""
    if fact.signature in (("add", 1), ("del", 1)) and isinstance(fact.args[0], Struct):
        return atom(fact.name, _with_labels(fact.args[0]))
    labels = _LABELS.get(fact.name, 0)
    args = (Struct(x) if isinstance(x, str) and k < labels else x for k, x in enumerate(fact.args))
    return Struct(fact.name, tuple(args))


def _shared(law: Law, other: Law) -> Body | None:
    """The body of which both are printings: each shows `_` for the variables that it uses once."""
    pairs = zip(law.body, other.body, strict=False)
    body = tuple(Literal(overlaid(a.atom, b.atom), a.negated) for a, b in pairs)
    printings = [(head, each.body) for each in (law, other) for head in each.heads]
    same = all(str(Rule(head, body)) == str(Rule(head, own)) for head, own in printings)
    return body if same else None


def _is_head(head: Struct) -> bool:
    match head:
        case ("move", (x, y)):
            return _is_offset(x) and _is_offset(y)
        case ("turn", (degrees,)):
            return degrees in TURNS
        case ("add" | "del", (Struct("near" | "now") as fact,)):
            return _is_condition(fact)
        case ("vanish", (_,)) | ("become", (_, _)):
            return all(map(_is_label, head.args))
    return head in (GOAL, ENDS)


def _is_condition(fact: Struct, anywhere: bool = False) -> bool:
    match fact:
        case ("does" | "did", (int(),)):
            return True
        case ("near", (label, *place)) if len(place) == 2:
            given = [x for x in place if not (anywhere and isinstance(x, Var))]
            return _is_label(label) and all(map(_is_offset, given))
        case ("beside" | "around", (label, x, y)):
            return not anywhere and _is_label(label) and _is_offset(x) and _is_offset(y)
        case ("outside", (x, y)):
            return _is_offset(x) and _is_offset(y)
        case ("now" | "present" | "alone" | "twice", (_,)) | ("together", (_, _)):
            return all(map(_is_label, fact.args))
    return fact.name in COMPARISONS and len(fact.args) == 2


def _is_label(term: Term) -> bool:
    return isinstance(term, str | Struct)


def _is_offset(term: Term) -> bool:
    return isinstance(term, int) and abs(term) <= FARTHEST
