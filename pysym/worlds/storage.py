"""A world's model as stored data, and back: whatever is read is checked to be fit to run."""

import base64
import json
import lzma
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, NamedTuple, TypedDict

from msgspec import Meta

from pysym.core.stored import Count, Finite, Int, check, decode
from pysym.core.theory import ScoredRule, Theory
from pysym.envs.episodes import STATED, STEP_TYPES, Transition
from pysym.errors import DamageError, InputError, opening
from pysym.files import parse_json
from pysym.logic.ordering import ordered
from pysym.logic.parser import parse_atom
from pysym.logic.terms import ANY, COMPARISONS, Literal, Rule, Struct, Term, Var, variables
from pysym.worlds.laws.compiled import Body, acts
from pysym.worlds.laws.induction import TURNS, Law
from pysym.worlds.laws.transitions import ENDS, GOAL
from pysym.worlds.perceive.frame import FARTHEST, Bound, Frame, Motion, Signature, parse_fact
from pysym.worlds.plan.aims import with_labels

MAX_STORED_BYTES = 1 << 29
MAX_ARITY = 1000

_Coordinate = Annotated[int, Meta(ge=-FARTHEST, le=FARTHEST)]
_Pair = tuple[_Coordinate, _Coordinate]
_Arity = Annotated[int, Meta(ge=0, le=MAX_ARITY)]


class _StoredFrame(TypedDict):
    columns: list[tuple[str, _Arity, tuple[Count, ...]]]
    anchor: str | None
    motions: list[tuple[Int, list[tuple[_Pair, _Pair]]]]
    window: list[_Pair]
    dense: bool
    bounds: list[tuple[_Coordinate, _Coordinate, str | None]]
    strides: list[_Pair]
    wraps: bool
    remote: list[str]
    restless: list[str]
    clocks: list[tuple[str, _Arity]]


class _WorldState(TypedDict):
    frame: _StoredFrame
    actions: list[tuple[Int, str | None]]
    vocabulary: list[tuple[str, _Arity]]
    background: str
    experience: str


class _StepRow(NamedTuple):
    """A step, with the numbers of its observations."""

    before: Count
    action: Int
    after: Count
    reward: Finite | bool
    terminated: bool | Finite
    truncated: bool | Finite


class StoredWorld(NamedTuple):
    frame: Frame
    actions: dict[int, str | None]
    """Each with its name, if it has one."""
    vocabulary: set[Signature]
    background: str
    experience: list[Transition]
    laws: list[Law]
    figures: dict[str, float]
    seed: int


class PackedState(Mapping[str, Any]):
    """A model's state. The experience is packed only if someone asks for it."""

    def __init__(self, fields: dict[str, Any], steps: Sequence[Transition]) -> None:
        self._steps = tuple(steps)
        self._fields = dict(fields)
        if set(map(type, steps)) - {Transition}:
            self._fields["success"] = [STATED.get(type(step)) for step in steps]

    @cached_property
    def _packed(self) -> str:
        numbers: dict[tuple[str, ...], int] = {}
        rows = [
            [
                numbers.setdefault(old, len(numbers)),
                action,
                numbers.setdefault(new, len(numbers)),
                *rest,
            ]
            for old, action, new, *rest in self._steps
        ]
        text = json.dumps([list(numbers), rows], separators=(",", ":"), default=float)
        return base64.b64encode(lzma.compress(text.encode(), preset=1)).decode()

    def __getitem__(self, key: str) -> Any:
        return self._packed if key == "experience" else self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._fields, "experience"])

    def __len__(self) -> int:
        return len(self._fields) + 1


def read(theory: Theory) -> StoredWorld:
    """All that a `WorldAgent` needs of its theory."""
    state = decode(theory.state, _WorldState, "state")
    vocabulary, actions = set(state["vocabulary"]), dict(state["actions"])
    with opening(field="state.experience"):
        steps = _unpack(state["experience"])
    check({step.action for step in steps} <= actions.keys(), "state.actions", "one is missing")
    if "success" in theory.state:
        stated = decode(theory.state["success"], list[bool | None], "state.success")
        check(len(stated) == len(steps), "state.success", "it is not as long as the experience")
        steps = [STEP_TYPES[said](*step) for said, step in zip(stated, steps, strict=True)]
    with opening(field="state.vocabulary"):
        for name, _ in vocabulary:
            check(parse_atom(name) == Struct(name), "", f"{name!r} is no predicate")
    with opening(field="state.frame"):
        frame = _frame(state["frame"])
    seed = decode(theory.provenance.get("seed"), int, "provenance.seed")
    laws, measured = _laws(theory.rules, actions), {"noise": 0.0} | figures(theory)
    return StoredWorld(frame, actions, vocabulary, state["background"], steps, laws, measured, seed)


def figures(theory: Theory) -> dict[str, float]:
    """A world's figures, or a policy's: all are numbers."""
    found: dict[str, float] = decode(theory.figures, dict[str, Int | Finite], "figures")
    return found


def conditions(rule: Rule, anywhere: bool = False) -> Body:
    """A rule's body, ready to match. Only with `anywhere` may an offset be left open."""
    for fact, _ in rule.body:
        if not _is_condition(fact, anywhere):
            raise InputError(f"{fact} is not a condition that a rule of a world can have")
    return ordered(Literal(with_labels(fact), negated) for fact, negated in rule.body)


def _unpack(packed: str) -> list[Transition]:
    reader = lzma.LZMADecompressor()
    try:
        text = reader.decompress(base64.b64decode(packed), MAX_STORED_BYTES).decode()
    except (lzma.LZMAError, ValueError) as error:
        raise DamageError("", str(error)) from None
    check(reader.eof, "", "it is cut short or too large")
    data = parse_json(text, "the packed data")
    observations, rows = decode(data, tuple[list[list[str]], list[_StepRow]])
    known = {fact: fact for fact in set(chain.from_iterable(observations))}
    for fact in known:
        parse_fact(fact)
    seen = [tuple(map(known.__getitem__, facts)) for facts in observations]
    check(all(max(row.before, row.after) < len(seen) for row in rows), "", "a view is missing")
    return [
        Transition(seen[before], action, seen[after], reward, bool(terminated), bool(truncated))
        for before, action, after, reward, terminated, truncated in rows
    ]


def _frame(data: _StoredFrame) -> Frame:
    def places(pairs: Iterable[_Pair]) -> tuple[complex, ...]:
        return tuple(complex(x, y) for x, y in pairs)

    def pattern(text: str | None) -> Struct | None:
        return None if text is None else parse_atom(text)

    frame = Frame(
        {(name, arity): columns for name, arity, columns in data["columns"]},
        pattern(data["anchor"]),
        {action: tuple(Motion(*places(m)) for m in each) for action, each in data["motions"]},
        places(data["window"]),
        data["dense"],
        tuple(Bound(low, high, pattern(reading)) for low, high, reading in data["bounds"]),
        places(data["strides"]),
        data["wraps"],
        frozenset(map(parse_atom, data["remote"])),
        frozenset(map(parse_atom, data["restless"])),
        frozenset(data["clocks"]),
    )
    for (name, arity), columns in frame.columns.items():
        distinct = len(columns) == len({*columns} & {*range(arity)}) == frame.axes
        check(distinct and frame.axes in (1, 2), "columns", f"{name}/{arity} has no such place")
    placed = frame.anchor is None or frame.anchor.signature in frame.columns
    check(placed, "anchor", "it has no coordinates")
    turns = {motion.turn for motions in frame.motions.values() for motion in motions}
    check(turns <= {1, *TURNS.values()}, "motions", "a turn is no quarter or half turn")
    check(len(frame.bounds) in (0, frame.axes), "bounds", "each axis needs one")
    for low, high, reading in frame.bounds:
        check(Var("N") in reading.args if reading else low < high, "bounds", "one has no extent")
    return frame


def _laws(rules: Iterable[ScoredRule], actions: Container[int]) -> list[Law]:
    """The inverse of `readable.to_rules`."""
    laws: list[Law] = []
    for number, (rule, bits, support, errors, gloss) in enumerate(rules):
        with opening(field=f"rules[{number}]"):
            body = conditions(rule)
            bound = {var for fact, negated in body if not negated for var in variables(fact)}
            action = acts(Law((), body))
            fits = (action is None) == (rule.head in (GOAL, ENDS))
            fits &= action is None or action in actions
            if not (fits and _is_head(rule.head) and _is_bound(rule.head, bound)):
                raise InputError(f"{rule} is not a law of this world")
        head = with_labels(rule.head)
        shared = _shared(laws[-1].body, body) if laws and not gloss else None
        if shared is None:
            laws.append(Law((head,), body, bits, support or 0, errors or 0))
        else:
            laws[-1] = laws[-1]._replace(heads=(*laws[-1].heads, head), body=shared)
    return laws


def _shared(one: Body, other: Body) -> Body | None:
    """The body of which both are printings: each shows `_` for the variables that it uses once."""

    def join(left: Term, right: Term) -> Term:
        if isinstance(left, Struct) and isinstance(right, Struct):
            return Struct(left.name, tuple(map(join, left.args, right.args)))
        return right if left == ANY else left

    def joined(first: Body, second: Body) -> list[Literal]:
        atoms = (join(a.atom, b.atom) for a, b in zip(first, second, strict=False))
        return [
            Literal(a, x.negated)
            for a, x in zip(atoms, first, strict=False)
            if isinstance(a, Struct)
        ]

    same = len(one) == len(other) and joined(one, other) == joined(other, one)
    return tuple(joined(one, other)) if same else None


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
        case ("outside", (x, y)):
            return _is_offset(x) and _is_offset(y)
        case ("now" | "present" | "alone", (_,)) | ("together", (_, _)):
            return all(map(_is_label, fact.args))
    return fact.name in COMPARISONS and len(fact.args) == 2


def _is_label(term: Term) -> bool:
    return isinstance(term, str | Struct)


def _is_offset(term: Term) -> bool:
    return isinstance(term, int) and abs(term) <= FARTHEST


def _is_bound(term: Term, bound: set[Var]) -> bool:
    if isinstance(term, Struct):
        return all(_is_bound(arg, bound) for arg in term.args)
    return not isinstance(term, Var) or term in bound
