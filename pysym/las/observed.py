"""Learn normal rules whose bodies do not depend on what is learned, as FastLAS's tasks ask.

    situations     clingo solves the background with every context
    possibilities  abduction finds what each example asks of the learned rules
    tables         the modes are joined with those atoms, and atoms that are alike are merged
    covering       the relational engine proposes rules, and clingo selects among them

What a rule derives then does not depend on the others, so the background is not solved again.
"""

from collections.abc import Sequence
from functools import partial

from pysym.deadline import Deadline, TimeUpError
from pysym.errors import InputError, LimitError
from pysym.las.conflicts import conflict
from pysym.las.covering import Covering, narrowed
from pysym.las.dependence import Dependence
from pysym.las.possibilities import INSTANCES, Abducer, Need, instance_rules, renumbered
from pysym.las.programs import UnsuitedError
from pysym.las.relations import ModeRelations
from pysym.las.scoring import scored
from pysym.las.situations import Situations
from pysym.las.sweeps import TableSearch, Tariff
from pysym.las.tables import Tabulator
from pysym.las.task import NUMBER, CutShortError, Induced, LasTask
from pysym.logic.program import Statement, is_operation, subterms, unsigned
from pysym.logic.terms import Literal, Rule, Struct, Var, atom, holds, variables
from pysym.solvers import encodings
from pysym.solvers.asp_syntax import read_program
from pysym.solvers.asp_text import constant_names

FEW_LITERALS = 12
"""With no more, and a `#bias` that is not a sum over literals, every rule had better be priced."""
_NOT_ALL = "Not every rule of the modes was tried."


def learn_observed(
    task: LasTask, dependence: Dependence, prove: bool, deadline: Deadline
) -> Induced:
    """The cheapest program found; or `UnsuitedError`, if the task is not of this kind."""
    relations, best = ModeRelations(task), Induced()
    _check_suits(task, relations, dependence)
    try:
        tabulated = _TabulatedTask(task, relations, dependence, deadline)
        covering = tabulated.covering(tabulated.needs)
        try:
            proved = covering.run(prove and tabulated.is_whole and tabulated.tariff.is_exact)
            if covering.fits:
                covering.break_ties()
        finally:
            best = Induced(covering.program)
        if covering.fits:
            return best._replace(proved=proved and tabulated.is_whole)
        if not tabulated.tariff.is_exact:
            raise UnsuitedError
        required = [need for need in tabulated.needs if need.weight is None]
        names = tuple(need.name for need in conflict(required, tabulated.fits))
        return Induced(conflict=names, notes=() if tabulated.is_whole else (_NOT_ALL,))
    except (TimeUpError, KeyboardInterrupt) as stop:
        raise CutShortError(best, stop) from None


class _TabulatedTask:
    def __init__(
        self, task: LasTask, relations: ModeRelations, dependence: Dependence, deadline: Deadline
    ) -> None:
        self._task, self._deadline, self.tariff = task, deadline, _tariff(task, deadline)
        heads = [each.guarded for each in relations.heads]
        rewrite = partial(instance_rules, dependence=dependence, heads=heads)
        queries = [*relations.queries, INSTANCES]
        try:
            situations = Situations(task, [], deadline, queries, dependence.learned, rewrite)
        except LimitError:
            raise
        except InputError:  # the general way names the fault by its own line
            raise UnsuitedError from None
        instances = situations.answers[len(relations.queries)]
        abducer = Abducer(situations, instances, {each.head.signature for each in heads}, deadline)
        needs = abducer.needs(task.examples)
        relations.load(situations, deadline)
        self._tabulator = Tabulator(relations, task.modes.max_vars, deadline)
        self._tables, classes = self._tabulator.tables(list(abducer.items))
        self.needs, self._size = renumbered(needs, classes), max(classes, default=-1) + 1

    @property
    def is_whole(self) -> bool:
        """Whether a search that runs to its end proves anything."""
        return self._tabulator.is_whole and not encodings.is_replaced("las_cover", "las_abduce")

    def covering(self, needs: Sequence[Need]) -> Covering:
        task, deadline, needs = self._task, self._deadline, narrowed(needs)
        search = TableSearch(
            self._tabulator,
            self._tables,
            self._size,
            needs,
            self.tariff,
            task.modes.max_body,
            deadline,
        )
        if not self.tariff.is_exact and search.literals <= FEW_LITERALS and self.is_whole:
            raise UnsuitedError
        score = None if self.tariff.is_exact else partial(scored, task, deadline=deadline)
        return Covering(search, needs, self._size, score, task.modes.max_cost, deadline)

    def fits(self, needs: Sequence[Need]) -> bool:
        covering = self.covering(needs)
        covering.run(prove=False, any_fit=True)
        return covering.fits


def _check_suits(task: LasTask, relations: ModeRelations, dependence: Dependence) -> None:
    modes, learned = task.modes, dependence.learned
    read = {unsigned(q.atom.signature) for q in relations.queries}
    names = {name for _, text in task.background for name in constant_names(text)}
    terms = [term for mode in modes.declared for term in subterms(mode.atom)]
    if (
        not modes.typed_by_background
        or modes.listed
        or modes.choices
        or not learned.isdisjoint({*read, *dependence.guessed, ("inclusion", 1), ("exclusion", 1)})
        or not names.union(task.constants).isdisjoint(terms)
        or any(is_operation(term) for mode in modes.heads for term in subterms(mode.atom))
        or any(each.places(NUMBER) or each.atom.name.startswith("-") for each in relations.heads)
        or any(mode.negative and NUMBER in map(_name, subterms(mode.atom)) for mode in modes.bodies)
    ):
        raise UnsuitedError


def _name(term: object) -> str:
    return term.name if isinstance(term, Struct) else ""


def _tariff(task: LasTask, deadline: Deadline) -> Tariff:
    """The cost of a head and of a literal. It is exact if `#bias` charges all of each alike."""
    programs = [read_program(text, name) for name, text in task.modes.scoring]
    statements = [each for program in programs for each in program.statements]
    statements += [Statement(fact, (), "") for program in programs for fact in program.facts]
    probes = [Rule(atom("head")), Rule(atom("head"), (holds("body"),))]
    costs = [cost for _, cost in scored(task, probes, deadline).candidates]
    if task.modes.final_scoring or not all(map(_is_flat, statements)):
        is_usable = len(costs) == 2 and 0 <= costs[0] <= costs[1]
        return Tariff(costs[0], costs[1] - costs[0], False) if is_usable else Tariff(0, 0, False)
    return Tariff(costs[0], costs[1] - costs[0], True)


def _is_flat(statement: Statement) -> bool:
    """Whether it charges one amount for a rule, or for each of its literals."""
    match statement:
        case Statement(Struct("penalty", (int(weight), _)), (), _, False):
            return weight >= 0
        case Statement(
            Struct("penalty", (int(weight), label)),
            (Literal(Struct(name, (Var() as each,)), False),),
            _,
            False,
        ):
            return weight >= 0 and (name != "in_body" or each in variables(label))
    return False
