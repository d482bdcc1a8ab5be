"""A theory with its background, as one program for plain clingo or plain swipl."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.files import read_text, write_text
from pysym.logic.printer import format_facts, format_rule
from pysym.logic.terms import COMPARISONS, Rule, Struct, atom
from pysym.logic.translate import declarations, prolog_atom, prolog_rule, recursive_predicates
from pysym.solvers.asp_source import Source, evaluate, refuse_unsafe

MARK = "% Saved by pysym: a theory and its background.\n"
_FROZEN = """\
% The ASP background stands below as the facts of its answer set, and will not follow new facts.
% To add some, use the .lp file beside this one, or `pysym query --fact`.
"""
_LEARNED = "_pysym_learned"


def export(theory: Theory, path: Path) -> None:
    """Write `path` and the programs beside it. A file that pysym did not write is left alone."""
    if path.suffix in (".lp", ".pl"):
        path = path.with_suffix(".json")
    programs: dict[Path, Callable[[Theory], str]] = {path.with_suffix(".pl"): prolog_program}
    if theory.dialect == "asp":
        programs[path.with_suffix(".lp")] = asp_program
    theory.save(path)
    for target in programs:
        if target.exists() and not read_text(target).startswith(MARK):
            raise InputError(
                f"saved {path}, but not its programs: {target} is not pysym's to overwrite"
            )
    for target, program in programs.items():
        write_text(target, MARK + program(theory))


def asp_program(theory: Theory) -> str:
    return f"{theory}\n\n{theory.background}"


def prolog_program(theory: Theory, facts: Sequence[Struct] = ()) -> str:
    """The learned rules as clauses. An ASP background appears as the facts of its answer set."""
    rules = [scored.rule for scored in theory.rules]
    preamble = ":- encoding(utf8).\n:- style_check(-discontiguous).\n"
    if theory.dialect == "prolog":
        return f"{preamble}{theory}\n\n{format_facts(facts, 'prolog')}{theory.background}"
    given = [prolog_atom(fact) for fact in _given(theory, rules, facts)]
    rules = [prolog_rule(rule) for rule in rules]
    used = [rule.head for rule in rules] + [lit.atom for rule in rules for lit in rule.body]
    signatures = sorted({a.signature for a in (*used, *given) if a.name not in COMPARISONS})
    lines = declarations("dynamic", signatures) + declarations("table", recursive_predicates(rules))
    lines += [format_rule(rule, "prolog") for rule in rules]
    return _FROZEN + preamble + "\n".join(lines) + "\n\n" + format_facts(given, "prolog")


def _given(theory: Theory, rules: Sequence[Rule], facts: Sequence[Struct]) -> list[Struct]:
    """The atoms of the answer set that no learned rule derives."""
    refuse_unsafe(theory.background, "model")
    tagged = [Rule(atom(_LEARNED, rule.head), rule.body) for rule in rules]
    program = "\n".join(map(format_rule, [*rules, *tagged])) + "\n" + format_facts(facts)
    atoms = evaluate([Source("model", theory.background), Source("rules", program)]).atoms
    tags = [each.args[0] for each in atoms if each.name == _LEARNED]
    derived = {Struct(tag) if isinstance(tag, str) else tag for tag in tags}
    return [each for each in atoms if each.name != _LEARNED and each not in derived]
