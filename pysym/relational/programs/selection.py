"""clingo chooses among clauses that call one another, by `asp/select_program.lp`.

A small task is given every ground instance, so that well-foundedness is clingo's own. A large one
is a set cover, which takes the atoms in bodies for granted. Whenever the choice then derives less
than was believed, a loop formula is added: some clause must lead out of that model.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from pysym.core import bitsets
from pysym.core.select import units
from pysym.logic.reification import description
from pysym.relational.bias.bodies import Goal
from pysym.relational.joins.meter import SECOND
from pysym.relational.knowledge.relations import Relation, Stored
from pysym.relational.programs.clauses import (
    AtomSet,
    Evaluator,
    HornClause,
    Model,
    TooMuchWorkError,
    joined,
)
from pysym.relational.programs.pool import Found
from pysym.relational.programs.program import ClauseSet, as_rule
from pysym.relational.programs.targets import (
    Defined,
    TargetRelation,
    calls,
    clause_cost,
    definitions,
)
from pysym.solvers import encodings
from pysym.solvers.optimum import Optimum, flags, optimum

ENCODING = "select_program"
_ATOMS, _INSTANCES = 6000, 20_000
"""The most that are given to clingo one by one: a true optimum against time."""
_ROUNDS, _CONFLICTS = 12, 1500
_MODEL_WORK = 3 * SECOND
"""A program whose model takes more work than this is passed over."""
_SELECT = 3000, 14, 0


class ProgramSelector:
    def __init__(self, targets: Sequence[TargetRelation], evaluator: Evaluator) -> None:
        self._targets, self._evaluator = targets, evaluator
        self._programs: dict[frozenset[HornClause], ClauseSet | None] = {}
        self._is_closed = not any(each.neg for each in targets)
        self._instances: dict[HornClause, list[str]] = {}
        self._atoms: dict[Relation, AtomSet] = {}
        self._universe: Model = {}
        self._loops: list[tuple[dict[Relation, Stored], Sequence[TargetRelation], int]] = []
        self._leads: dict[tuple[int, HornClause], bool] = {}
        self.last = ""
        self.offered: list[HornClause] = []
        """The facts of the latest choice, and its candidates."""

    def program(self, clauses: Sequence[HornClause], work: float = _MODEL_WORK) -> ClauseSet | None:
        """The clauses with their model; None if it is too large."""
        if (key := frozenset(clauses)) not in self._programs:
            try:
                found = ClauseSet.of(clauses, self._targets, self._evaluator, work)
            except TooMuchWorkError:
                return None
            if len(self._programs) > _ROUNDS:
                del self._programs[next(iter(self._programs))]
            self._programs[key] = found
        return self._programs[key]

    def choices(
        self, pool: Sequence[Found], start: ClauseSet, others: Sequence[ClauseSet], exact: bool
    ) -> Iterator[ClauseSet]:
        """clingo's choice, and again for as long as its model holds a surprise."""
        models, tried = (
            [start.model, *(each.model for each in others if each.noisy_cost < start.noisy_cost)],
            set[frozenset[HornClause]](),
        )
        for _ in range(_ROUNDS):
            lines = self._ground(pool, models)
            is_ground = lines is not None
            picked = self._picked(pool, start, exact, lines or self._cover(pool))
            clauses = [each.clause for each in picked]
            if frozenset(clauses) in tried:
                return
            tried.add(frozenset(clauses))
            if (program := self.program(clauses)) is None:
                worst = max(picked, key=lambda each: (each.errors, len(list(calls(each.clause)))))
                pool = [each for each in pool if each is not worst]
                continue
            yield program
            if is_ground:
                if self._is_closed:
                    return
                models.append(program.model)
            elif not self._add_loops(picked, program):
                return

    def _picked(
        self, pool: Sequence[Found], start: ClauseSet, exact: bool, lines: list[str]
    ) -> list[Found]:
        language = self._targets[0].language
        names = {each: n for n, each in enumerate(self._targets)}
        numbers: dict[Relation, int] = dict(names.items())
        if exact:
            lines.append("exact.")
        if limit := language.bias.limits.get("max_clauses"):
            lines.append(f"max_rules({limit * len(self._targets)}).")
        for n, (clause, _, _) in enumerate(pool):
            assert isinstance(clause.head, TargetRelation)
            rate = clause.head.language.literal_bits
            lines.append(f"candidate({n},{units(clause_cost(clause) * rate)}).")
            if clause in start.clauses:
                lines.append(f"start({n}).")
            for each in definitions([clause]):
                if each not in numbers:
                    numbers[each] = len(numbers)
                    lines.append(f"defines({numbers[each]},{units(each.cost * rate)}).")
            for relation, _, negated, _ in clause.body:
                if isinstance(relation, TargetRelation | Defined):
                    verb = "negates" if negated else "calls"
                    lines.append(f"{verb}({n},{numbers[clause.head]},{numbers[relation]}).")
            if encodings.is_replaced(ENCODING):
                lines.append(description(n, as_rule(clause)))
        self.last, self.offered = "\n".join(lines), [each.clause for each in pool]
        self._evaluator.meter.add(_SELECT, self.last.count("."))
        deadline = language.background.deadline

        def search(strategy: str) -> Optimum:
            deadline.check()
            found = encodings.optimise(ENCODING, self.last, _CONFLICTS, flags(strategy), deadline)
            if not found.proved:
                self._evaluator.meter.add(_SELECT, 4 * _CONFLICTS)
            return found

        return [pool[n] for n in optimum(search).picks(ENCODING, len(pool))]

    def _ground(self, pool: Sequence[Found], models: Sequence[Model]) -> list[str] | None:
        """Every instance over the atoms that are known or have been derived, if they are few."""
        atoms: dict[Relation, AtomSet] = {}
        for target in self._targets:
            parts = [target.tuples]
            if target.neg:
                parts += [target.neg.atoms.atoms, *(model[target].tuples for model in models)]
            atoms[target] = AtomSet(joined(parts, target.arity))
        if sum(each.size for each in atoms.values()) > _ATOMS:
            return None
        if not self._atoms or any(
            not np.array_equal(atoms[each].atoms, self._atoms[each].atoms) for each in atoms
        ):
            self._atoms, self._instances = atoms, {}
            self._universe = {head: Stored(head.name, own.atoms) for head, own in atoms.items()}
        sizes = [each.size for each in atoms.values()]
        first = dict(zip(atoms, (np.cumsum(sizes) - sizes).tolist(), strict=True))
        lines, room = [], _INSTANCES
        for n, (clause, _, errors) in enumerate(pool):
            if clause not in self._instances:
                self._instances[clause] = self._instances_of(clause, first)
            if (room := room - len(self._instances[clause])) < 0:
                return None
            lines.append("".join([f"derives({n},{each})." for each in self._instances[clause]]))
            if errors and self._is_closed:
                lines.append(_errors_of(n, pool[n]))
        for number, target in enumerate(self._targets):
            own, start = atoms[target], first[target]
            lines += [f"given({a})." for a in (own.places(target.facts) + start).tolist()]
            for side, fact in (
                (target.pos, f"positive({{}},{number},{{}})."),
                (target.neg, "negative({},{})."),
            ):
                if side:
                    places = (own.places(side.atoms.atoms) + start).tolist()
                    costs = (units(w * target.error_bits) for w in side.weights.tolist())
                    lines += map(fact.format, places, costs)
        return lines

    def _instances_of(self, clause: HornClause, first: dict[Relation, int]) -> list[str]:
        """Each as its head and the targets' atoms in its body. It stops soon after too many."""
        parts = [(clause.head, clause.args), *calls(clause)]
        body = (Goal(clause.head, clause.args), *clause.body)
        wanted = list(chain(*(args for _, args in parts)))
        found: dict[tuple[int, ...], None] = {}
        for chunk in self._evaluator.answers(body, wanted, self._universe):
            chunk, columns, start = AtomSet(chunk).atoms, [], 0
            for head, args in parts:
                columns.append(
                    self._atoms[head].places(chunk[start : start + len(args)]) + first[head]
                )
                start += len(args)
            numbers = np.array(columns)
            numbers = numbers[:, (numbers[1:] != numbers[0]).all(axis=0)][:, : _INSTANCES + 1]
            found.update(dict.fromkeys(map(tuple, numbers.T.tolist())))
            self._evaluator.meter.add((0, 1, 0), numbers.shape[1])
            if len(found) > _INSTANCES:
                break
        return [",".join(map(str, each)) for each in found]

    def _cover(self, pool: Sequence[Found]) -> list[str]:
        """Positives that no clause tells apart are one atom, and so is each loop formula."""
        lines = [_errors_of(n, each) for n, each in enumerate(pool) if each.errors]
        for number, target in enumerate(self._targets):
            own = [n for n, each in enumerate(pool) if each.clause.head is target]
            masks = [bitsets.from_members(pool[n].support) for n in own]
            wanted = bitsets.from_flags(~AtomSet(target.facts).has(target.pos.atoms.atoms))
            if not wanted:
                continue
            matrix, counts = bitsets.merge_alike(masks, wanted, bitsets.Weights(target.pos.weights))
            for group, count in enumerate(counts.tolist()):
                name, cost = f"({number},{group})", units(count * target.error_bits)
                lines.append(f"positive({name},{number},{cost}).")
                lines += [f"derives({own[i]},{name})." for i in matrix[:, group].nonzero()[0]]
        for number, (_, heads, count) in enumerate(self._loops):
            leading = [n for n, each in enumerate(pool) if self._leads_out(number, each.clause)]
            cost = units(count * heads[0].error_bits)
            lines.append(f"positive(loop({number}),{self._targets.index(heads[0])},{cost}).")
            lines += [f"derives({n},loop({number}))." for n in leading]
        return lines

    def _add_loops(self, picked: Sequence[Found], program: ClauseSet) -> bool:
        """One for each target with atoms that were believed to follow and do not; one for all."""
        unfounded = {}
        for target in self._targets:
            believed = np.zeros(target.pos.atoms.size, np.bool_)
            for clause, support, _ in picked:
                if clause.head is target:
                    believed[support] = True
            if count := int(target.pos.weights[believed & program.missed[target]].sum()):
                unfounded[target] = count
        groups = [[each] for each in unfounded]
        if len(groups) > 1:
            groups.append(list(unfounded))
        for heads in groups:
            model: dict[Relation, Stored] = {head: program.model[head] for head in heads}
            self._loops.append((model, heads, sum(unfounded[each] for each in heads)))
        return bool(groups)

    def _leads_out(self, loop: int, clause: HornClause) -> bool:
        model, heads, _ = self._loops[loop]
        if clause.head not in heads:
            return False
        if (loop, clause) not in self._leads:
            known = AtomSet(model[clause.head].tuples)
            chunks = self._evaluator.answers(clause.body, clause.args, model)
            self._leads[loop, clause] = any(not known.has(each).all() for each in chunks)
        return self._leads[loop, clause]


def _errors_of(number: int, found: Found) -> str:
    """What a clause derives wrongly in one step, as one atom."""
    assert isinstance(found.clause.head, TargetRelation)
    cost = units(found.errors * found.clause.head.error_bits)
    return f"derives({number},errors({number})). negative(errors({number}),{cost})."
