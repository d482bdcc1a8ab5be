"""An ASP theory and its background as Prolog: to run on its own, or to be asked about."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from itertools import count

from pysym.core.frozen import frozen_clauses, frozen_parts, general_atom
from pysym.core.theory import Theory
from pysym.errors import InputError, LimitError
from pysym.logic.clauses import UntranslatableError, outer_variables, shown, translate
from pysym.logic.parser import parse_body
from pysym.logic.printer import format_facts, format_literal, format_rule
from pysym.logic.program import Dependencies, Program, Signature, Statement, atoms
from pysym.logic.prolog_text import (
    conjunction,
    encode_atom,
    predicate_name,
    write,
    write_clause,
    write_facts,
)
from pysym.logic.terms import ANY, LIST, Struct, atom, variables
from pysym.logic.translate import declarations, indicator
from pysym.solvers.asp_source import Source, evaluate
from pysym.solvers.asp_syntax import read_goal, read_program

_PREAMBLE = """\
:- encoding(utf8).
:- style_check(-discontiguous).
:- style_check(-singleton).
:- style_check(-no_effect).
"""
_BROKEN = "the facts break this constraint"
# Renamed built-ins for which Prolog would still accept facts, that no rule would then see.
_TYPE_TESTS = frozenset({("rational", 1), ("string", 1)})
_STEPPING = frozenset({("next_state", 3), ("next_state", 4), ("plan", 3), ("why_unreachable", 3)})
_HIDDEN = Struct(LIST)


def live_program(theory: Theory, facts: Sequence[Struct], more: str = "") -> str:
    """Rules as clauses, and clingo's answers for those that Prolog cannot run.

    `more` is Prolog to go with them, which is left out if it defines one of their predicates.
    """
    program = _program(theory, facts)
    graph = Dependencies(program.statements)
    clauses: dict[Statement, str] = {}
    for statement in program.statements:
        with suppress(UntranslatableError):
            clauses[statement] = _clause(statement, graph)
    untranslatable = [each for each in program.statements if each not in clauses]
    parts = frozen_parts(program.statements, untranslatable, graph)
    for statement in (statement for part in parts for statement in part.statements):
        clauses.pop(statement, None)
    frozen = {signature for part in parts for signature in part.predicates}
    given = [fact for fact in program.facts if fact.signature not in frozen]
    misplaced = sorted(_TYPE_TESTS.intersection(program.signatures))
    indicators = _indicators(program.signatures) + misplaced
    recursive = set(graph.recursive()) - frozen
    declared = declarations("dynamic", [*indicators, ("asp_check", 0), ("asp_constant", 1)])
    watched = ",\n    ".join(map(indicator, indicators))
    sections = [
        _PREAMBLE + _lines(declared + declarations("table", _indicators(recursive))),
        _lines([*_renamings(program), *clauses.values(), *map(_misplaced_check, misplaced)]),
        write_facts(dict.fromkeys(given)),
        _lines(write_clause(atom("asp_constant", name)) for name in program.constants),
        frozen_clauses(parts, _answer_set_or_cause(theory, facts)) if parts else "",
        _runtime(),
        "" if _STEPPING.intersection(program.signatures) else more,
        f":- context_module(M), asp_watch(M, [\n    {watched}]).\n",
    ]
    return "\n".join(filter(None, sections))


def solved_program(theory: Theory, facts: Sequence[Struct]) -> str:
    """The one answer set as facts, and as `asp_rule/1` each way in which an atom can follow."""
    answer_set = _answer_set(theory, facts)
    program = _program(theory, facts)
    derived = {each.head.signature for each in program.statements if each.head}
    given = dict.fromkeys(fact for fact in program.facts if fact.signature in derived)
    lines, last = [write_clause(atom("asp_rule", encode_atom(fact))) for fact in given], []
    for head, body, _, chosen in program.statements:
        if not head:
            continue
        try:
            flat, goals = translate(head, body, explained=True)
        except UntranslatableError:
            flat = general_atom(head.signature)
            last.append(write_clause(atom("asp_rule", flat), [shown(_HIDDEN, [flat])]))
            continue
        if not body and goals:
            goals = [shown(_HIDDEN, goals)]
        if chosen:
            goals.append(shown(atom("chosen", flat), [flat]))
        lines.append(write_clause(atom("asp_rule", flat), goals))
    indicators = _indicators(program.signatures)
    declared = declarations("dynamic", [*indicators, ("asp_rule", 1)])
    sections = [_lines([*declared, *lines, *last, "asp_shown(_)."]), write_facts(answer_set)]
    return "\n".join([_PREAMBLE, *sections, _runtime()])


def translated_goal(theory: Theory, goal: str) -> str:
    """A goal means what it does in ASP if it is ASP about the program's own predicates."""
    program = _read(_rules(theory), theory.background)
    with suppress(InputError, UntranslatableError):
        bodies = read_goal(goal, program.constants)
        used = {each.signature for body in bodies for each, _ in atoms(body)}
        if used <= set(program.signatures):
            options, names = [], {var: var.name for body in bodies for var in outer_variables(body)}
            if not all(name.isidentifier() for name in names.values()):
                raise UntranslatableError
            for body in bodies:
                options.append(conjunction(translate(atom("goal"), body, explained=True)[1]))
            whole = options[0] if len(options) == 1 else Struct(";", tuple(options))
            hidden = (name for n in count() if (name := f"_G{n}") not in names.values())
            names |= {var: next(hidden) for var in variables(whole) if var not in names}
            return write(whole, names)
    # A Prolog goal may still use ASP's operators.
    with suppress(InputError):
        literals = parse_body(goal)
        if any(mark in goal for mark in ("not ", "!=", "<=", '"')):
            return ", ".join(format_literal(literal, "prolog") for literal in literals)
    return goal


def _program(theory: Theory, facts: Sequence[Struct]) -> Program:
    program = _read(_rules(theory), theory.background)
    more = read_program(format_facts(facts), "facts", program.constants)
    return Program(
        program.facts + more.facts,
        program.statements + more.statements,
        sorted({*program.signatures, *more.signatures}),
        program.constants,
    )


@lru_cache(maxsize=1)
def _read(rules: str, background: str) -> Program:
    return read_program(f"{rules}\n{background}", "model")


def _rules(theory: Theory) -> str:
    return _lines(format_rule(scored.rule) for scored in theory.rules)


def _answer_set(theory: Theory, facts: Sequence[Struct]) -> list[Struct]:
    rules = _rules(theory) + format_facts(facts)
    return evaluate([Source("model", theory.background), Source("rules", rules)]).atoms


def _answer_set_or_cause(theory: Theory, facts: Sequence[Struct]) -> list[Struct] | str:
    try:
        return _answer_set(theory, facts)
    except (InputError, LimitError) as error:
        return f"Prolog has no form for its rules, and clingo had no answers to keep: {error}"


def _clause(statement: Statement, graph: Dependencies) -> str:
    head, body, text, chosen = statement
    if chosen:
        raise UntranslatableError
    if head:
        return write_clause(*translate(head, body, graph.loop(head.signature)))
    goals = translate(atom("constraint"), body)[1]
    return write_clause(
        atom("asp_check"), [*goals, atom("asp_refuse", "answer_set", text, _BROKEN)]
    )


def _renamings(program: Program) -> list[str]:
    return [
        f"% Prolog keeps the name {name}/{arity}, so here it is {own}/{arity}."
        for name, arity in program.signatures
        if (own := predicate_name(name, arity)) != name
    ]


def _misplaced_check(signature: Signature) -> str:
    advice = f"add its facts as {predicate_name(*signature)}/1"
    refusal = atom("asp_refuse", "translation", indicator(signature), advice)
    return write_clause(
        atom("asp_check"), [atom("clause", atom(signature[0], ANY), "true"), refusal]
    )


def _indicators(signatures: Iterable[Signature]) -> list[Signature]:
    """The Prolog predicates that hold these. To Prolog, every `-p(X)` is of the one `-/1`."""
    return sorted(
        {
            ("-", 1) if name.startswith("-") else (predicate_name(name, arity), arity)
            for name, arity in signatures
        }
    )


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _runtime() -> str:
    return files("pysym.prolog").joinpath("asp_runtime.pl").read_text("utf-8")
