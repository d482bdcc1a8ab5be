"""A user's background, as the learners read it: its files, its predicates, and who decides."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from os import PathLike

from pysym.errors import InputError, did_you_mean
from pysym.files import StrPath
from pysym.logic.program import Dependencies, Program, Signature, Statement, atoms
from pysym.logic.terms import Struct, Term

DECIDED_BY, OUTCOME = ("decided_by", 2), ("outcome", 2)
"""What `first_match.lp` derives."""


class ParsedBackground:
    """What an ASP text defines and reads. `name` stands for it in errors."""

    def __init__(self, text: str, name: str) -> None:
        program = Program([], [], [], {})
        if text:
            from pysym.solvers.asp_syntax import read_program

            program = read_program(text, name)
        self.text, self._program = text, program
        self.mentions = frozenset(program.signatures)
        self.heads = [*program.facts, *(each.head for each in program.statements if each.head)]
        self.goals = [goal for each in program.statements for goal, _ in atoms(each.body)]
        self.defines = frozenset(head.signature for head in self.heads)
        self.reads = frozenset(goal.signature for goal in self.goals)
        self.graph = Dependencies(program.statements)

    @cached_property
    def statements(self) -> list[Statement]:
        """Its rules and constraints, and then its facts."""
        facts = (Statement(fact, (), f"{fact}.") for fact in self._program.facts)
        return [*self._program.statements, *facts]


@lru_cache(maxsize=16)
def parsed(text: str, name: str = "background") -> ParsedBackground:
    """The text, parsed once however often it is asked about."""
    return ParsedBackground(text, name)


def named_files(background: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """The files that an argument names; none if it is ASP text."""
    if isinstance(background, str):
        return [background] if background.endswith(".lp") else []
    return [background] if isinstance(background, PathLike) else list(background)


def undefined(goal: Struct, known: Iterable[Signature], source: str, rule: object) -> InputError:
    """The refusal of a rule that reads what neither its `source` of facts nor any rule gives."""
    hint = did_you_mean(goal.name, {name for name, _ in known} - {goal.name})
    return InputError(f"no {source}, rule or background gives {goal}{hint}: {rule}")


def deciders(answer: Iterable[Struct], rules: Sequence[tuple[int, Term]]) -> Mapping[Term, int]:
    """For each case that an answer set decides, the position of the rule that it credits.

    `rules` holds the number and the outcome of each.
    """
    numbers, outcomes = dict[Term, set[Term]](), dict[Term, set[Term]]()
    for each in answer:
        if each.signature in (DECIDED_BY, OUTCOME):
            said = numbers if each.signature == DECIDED_BY else outcomes
            said.setdefault(each.args[0], set()).add(each.args[1])
    positions: dict[Term, int] = {number: at for at, (number, _) in enumerate(rules)}
    found = {}
    for case in numbers.keys() | outcomes.keys():
        credited = [positions[number] for number in numbers.get(case, ()) if number in positions]
        if not credited or outcomes.get(case) != {rules[min(credited)][1]}:
            raise InputError(
                "the background, or first_match.lp, must derive decided_by(Row,Number) and,"
                " as outcome(Row,Class), only that rule's class"
            )
        found[case] = min(credited)
    return found
