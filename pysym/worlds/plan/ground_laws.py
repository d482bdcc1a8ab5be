"""Plan with a grid's laws as operators, where several things are pushed about.

A* over poses cannot cope with the ways in which four boxes can lie. Here each action at each place
is an operator whose conditional effects are the laws, for the planner of relational worlds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count, islice, product

from pysym.deadline import Deadline
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, Var, atom, fails, holds
from pysym.worlds.laws.compiled import Dynamics, compatible
from pysym.worlds.laws.law import ENDS, Body, acts, label_of, offset_of
from pysym.worlds.lifted.grounding import ground_task
from pysym.worlds.lifted.program import OperatorProgram
from pysym.worlds.lifted.search import find_plan
from pysym.worlds.lifted.signatures import Signatures
from pysym.worlds.lifted.steps import ADD, APPLIED, DEL, POSSIBLE, as_term
from pysym.worlds.lifted.task import FactTest, GroundTask
from pysym.worlds.perceive.belief import OUTSIDE, Belief
from pysym.worlds.perceive.frame import xy
from pysym.worlds.plan.asp_planner import conserved

MAX_CELLS, MAX_LAYOUTS = 2500, 500
"""Of a board; and of the ways to put things on marked cells that are tried against a goal."""
_X, _Y = Var("Column"), Var("Row")


class _NoOperatorError(Exception):
    """A law or an aim has a term that is not translated."""


def suits(model: Dynamics, belief: Belief) -> bool:
    """Whether the whole board is in view, and the laws move several things of one kind."""
    return not model.frame.window and not model.frame.egocentric and bool(_pushed(model, belief))


def _pushed(model: Dynamics, belief: Belief) -> list[Struct]:
    return [label for label, number in conserved(model, belief).items() if number > 1]


def plan(
    model: Dynamics, belief: Belief, aim: Sequence[Body] | None, deadline: Deadline
) -> list[int] | None:
    """Actions that should reach the aim, or with none the induced goal; None if none are found."""
    try:
        rules = _LawTranslator(model).rules(model.goals if aim is None else aim)
        state = frozenset(_first_state(model, belief))
    except _NoOperatorError:
        return None
    program = OperatorProgram(rules, Signatures())
    task = ground_task(program, state, (holds("aim"),), deadline)
    for label in _pushed(model, belief):
        task = _with_layouts(task, as_term(label), belief)
    numbers = find_plan(task, deadline).plan
    return numbers and [int(str(task.operators[k].action.args[0])) for k in numbers]


def _with_layouts(task: GroundTask, label: Term, belief: Belief) -> GroundTask:
    """A goal such as "no box is alone" says little of how far off it is. So it is replaced by the
    layouts on marked cells that meet it, if there are any."""
    own = {
        1 << k: complex(*map(int, map(str, fact.args[1:])))
        for k, fact in enumerate(task.facts)
        if fact.name == "cell" and fact.args[0] == label
    }
    marked = [bit for bit, place in own.items() if {*map(as_term, belief.at(place))} - {label}]
    rest, number = task.start & ~sum(own), (task.start & sum(own)).bit_count()
    layouts = map(sum, islice(combinations(marked, number), MAX_LAYOUTS))
    goals = [FactTest(layout) for layout in layouts if task.is_goal(task.closed(rest | layout))]
    if not goals or task.is_goal(task.closed(rest | sum(islice(own.keys() - {*marked}, number)))):
        return task
    tested = any(x.true & task.derived or x.false & task.derived for x in task.operators)
    tested |= any(
        (true | false) & task.derived for x in task.operators for true, false, _, _ in x.conditional
    )
    if tested or task.endings:
        return replace(task, goals=goals)
    return replace(task, goals=goals, axioms=(), start=task.start & ~task.derived)


def _first_state(model: Dynamics, belief: Belief) -> Iterator[Struct]:
    xs, ys = zip(*map(xy, belief.box or [belief.place, *belief.cells]), strict=True)
    board = list(product(range(min(xs), max(xs) + 1), range(min(ys), max(ys) + 1)))
    if len(board) > MAX_CELLS:
        raise _NoOperatorError
    yield atom("anchor", *xy(belief.place))
    yield from (atom("status", as_term(fact)) for fact in belief.status)
    moves = {
        complex(*map(int, map(str, x.args)))
        for law in model.laws
        for x in law.heads
        if x.name == "move"
    }
    for x, y in board:
        yield atom("board", x, y)
        for name, label in product(("cell", "fixed"), belief.at(complex(x, y))):
            yield atom(name, as_term(label), x, y)
        for offset in {0j, *model.offsets, *moves}:
            there = belief.fold(complex(x, y) + offset)
            yield atom("shifted", x, y, *xy(offset), *xy(there))
            if belief.at(there) is OUTSIDE:
                yield atom("beyond", x, y, *xy(offset))


class _LawTranslator:
    def __init__(self, model: Dynamics) -> None:
        self._model = model
        heads = (head for law in model.laws for head in law.heads if head.args)
        subjects = (label_of(x) if x.name in (ADD, DEL) else x for x in heads)
        self._changing = [
            *model.made,
            *(label_of(x) for x in subjects if x.name in ("near", "vanish")),
        ]
        self._rules: list[Rule] = []
        self._numbers = count()

    def rules(self, goals: Sequence[Body]) -> list[Rule]:
        model, here = self._model, holds("anchor", _X, _Y)
        for action in model.actions:
            self._rules.append(Rule(atom(POSSIBLE, atom("act", action, _X, _Y)), (here,)))
        verdicts = [(atom("aim"), body) for body in goals]
        endings = (law.body for law in model.laws if ENDS in law.heads)
        verdicts += [(ENDS, body) for body in endings if body not in goals]
        for head, body in verdicts:
            is_placed = any(fact.name in ("near", "outside") for fact, _ in body)
            self._rules.append(Rule(head, (*([here] if is_placed else []), *self._body(body))))
        for law in (law for law in model.laws if acts(law.body) is not None):
            taken = holds(APPLIED, atom("act", acts(law.body) or 0, _X, _Y))
            conditions = self._body(tuple(x for x in law.body if x.atom.name != "does"))
            for head in law.heads:
                for effect, more in self._effects(head):
                    self._rules.append(Rule(effect, (taken, *more, *conditions)))
        return self._rules

    def _effects(self, head: Struct) -> Iterator[tuple[Struct, list[Literal]]]:
        if head.name == "move":
            shift, there = self._shift(atom("outside", *head.args))
            yield atom(ADD, atom("anchor", *there)), [shift, holds("board", *there)]
            yield atom(DEL, atom("anchor", _X, _Y)), []
        elif head.name in ("vanish", "become"):
            last = as_term(label_of(atom("", head.args[-1])))
            place = Var("Across"), Var("Down")
            effect = atom(DEL if head.name == "vanish" else ADD, atom("cell", last, *place))
            yield effect, [holds("cell", as_term(label_of(head)), *place)]
        elif head.name in (ADD, DEL) and isinstance(fact := head.args[0], Struct):
            *more, changed = self._body((Literal(fact),))
            yield atom(head.name, changed.atom), more
        else:
            raise _NoOperatorError

    def _shift(self, fact: Struct) -> tuple[Literal, tuple[Var, Var]]:
        if (offset := offset_of(fact)) is None:
            raise _NoOperatorError
        there = Var(f"Column{(number := next(self._numbers))}"), Var(f"Row{number}")
        return holds("shifted", _X, _Y, *xy(offset), *there), there

    def _body(self, body: Body) -> list[Literal]:
        found = []
        for fact, negated in body:
            name = fact.name
            args = tuple(as_term(x) if isinstance(x, Struct) else x for x in fact.args)
            fact = Struct(name, args)
            if name == "near":
                shift, there = self._shift(fact)
                changes = any(compatible(args[0], as_term(x)) for x in self._changing)
                found += [
                    shift,
                    Literal(atom("cell" if changes else "fixed", args[0], *there), negated),
                ]
            elif name == "outside":
                found.append(Literal(atom("beyond", _X, _Y, *args), negated))
            elif name == "now":
                found.append(Literal(atom("status", *args), negated))
            elif name in ("present", "together", "alone"):
                self._define(name)
                found.append(Literal(fact, negated))
            elif name in COMPARISONS or name in ("cell", "anchor"):
                found.append(Literal(fact, negated))
            else:
                raise _NoOperatorError
        return found

    def _define(self, name: str) -> None:
        one, other = Var("L"), Var("M")
        first, second = (holds("cell", label, _X, _Y) for label in (one, other))
        pair = first, second, holds("!=", one, other)
        definitions = {
            "present": [Rule(atom(name, one), (first,))],
            "together": [Rule(atom(name, one, other), pair)],
            "alone": [
                Rule(atom("crowded", _X, _Y), pair),
                Rule(atom(name, one), (first, fails("crowded", _X, _Y))),
            ],
        }
        self._rules += [rule for rule in definitions[name] if rule not in self._rules]
