"""A task's bias: an ASP program, in Popper's vocabulary, that says which rules may be written."""

import re
from collections.abc import Iterable, Sequence

from pysym.deadline import Deadline
from pysym.errors import InputError, did_you_mean
from pysym.logic.terms import Struct, Term
from pysym.relational.bias.constraints import RULE_VOCABULARY, BiasStatement, Constraints
from pysym.relational.bias.directives import Bias
from pysym.solvers.asp_graph import dependency, parsed
from pysym.solvers.asp_source import Source, evaluate, statements

_DIRECTIVES = {
    "allow_singletons": 0,
    "body_pred": 2,
    "direction": 2,
    "enable_aggregates": 0,
    "enable_comparisons": 0,
    "enable_negation": 0,
    "enable_patterns": 0,
    "enable_pi": 0,
    "enable_recursion": 0,
    "head_pred": 2,
    "magic_value": 2,
    "magic_value_all": 0,
    "magic_value_type": 1,
    "max_body": 1,
    "max_clauses": 1,
    "max_magic": 1,
    "max_vars": 1,
    "non_datalog": 0,
    "numeric_type": 1,
    "type": 2,
    "without_pred": 2,
}


def read_directives(
    sources: Sequence[Source], beside: Sequence[Source], deadline: Deadline
) -> Bias:
    """`beside` is the ASP background, from which a bias may borrow facts."""
    if not sources:
        return Bias()
    parts = [each for source in sources for each in _statements(source)]
    defined = {part.head for part in parts}
    used = {name for part in parts for name in part.body}
    if borrowed := used - defined - RULE_VOCABULARY:
        lent = [part for s in beside for part in _statements(s) if part.head in borrowed]
        parts += lent
        sources = (
            [*sources, Source(beside[0].name, "\n".join(p.text for p in lent))] if lent else sources
        )
    about_rules = _dependants(parts, RULE_VOCABULARY)
    dynamic = [part for part in parts if not part.head or part.head in about_rules]
    static = [_without(source, dynamic) for source in sources]
    atoms = evaluate(static, deadline=deadline).atoms
    bias = Bias(sources[0].name, sources=sources)
    for fact in atoms:
        _obey(bias, fact, used)
    _check_magic_values(bias)
    bias.constraints = Constraints(dynamic, atoms, {part.head for part in parts}, deadline)
    bias.notes += bias.constraints.notes
    return bias


def _statements(source: Source) -> Iterable[BiasStatement]:
    line, position = 1, 0
    for start, end, code in statements(source.text):
        line, position = line + source.text.count("\n", position, start), start
        text = source.text[start:end]
        yield BiasStatement(source.name, line, (start, end), text, *_predicates(text, code))


def _predicates(text: str, code: str) -> tuple[str, frozenset[str]]:
    """The name that a statement defines, and those that it reads. Facts are too many to parse."""
    constraint = code.startswith(":-")
    head = "" if constraint else code.partition("(")[0].rstrip(". \t\r\n")
    if ":" not in code or (rule := parsed(text)) is None:
        return head, frozenset()
    defines, reads = dependency(rule)
    return min((name for name, _ in defines), default=head), frozenset(name for name, _ in reads)


def _dependants(parts: Sequence[BiasStatement], names: Iterable[str]) -> set[str]:
    found = set(names)
    while more := {part.head for part in parts if part.body & found} - found:
        found |= more
    return found


def _without(source: Source, parts: Sequence[BiasStatement]) -> Source:
    text = source.text
    for part in parts:
        start, end = part.span
        if part.file == source.name and text[start:end] == part.text:
            text = text[:start] + re.sub(r".", " ", part.text) + text[end:]
    return Source(source.name, text)


def _obey(bias: Bias, fact: Struct, used: set[str]) -> None:
    name, args = fact

    def fault(cause: str) -> InputError:
        mention = args[0] if args and isinstance(args[0], str) else name
        return InputError(f"{bias.where(mention)}: {fact}: {cause}")

    if name not in _DIRECTIVES:
        if name not in used:
            if hint := did_you_mean(name, _DIRECTIVES):
                raise InputError(f"{bias.where(name)}: unknown directive {name}{hint}")
            note = (
                f"{bias.where(name)}: {name} is not a directive that pysym knows; it is not used."
            )
            if note not in bias.notes:
                bias.notes.append(note)
    elif len(args) != _DIRECTIVES[name]:
        raise fault(f"{name} takes {_DIRECTIVES[name]} arguments")
    elif not args:
        bias.flags.add(name)
    elif name.startswith("max_"):
        if not isinstance(args[0], int) or args[0] < (name != "max_magic"):
            raise fault("the limit must be a whole number above 0")
        bias.limits[name] = args[0]
    elif len(args) == 1:
        (bias.numeric_types if name == "numeric_type" else bias.constant_types).add(str(args[0]))
    elif name == "magic_value":
        if not isinstance(args[0], str) or not isinstance(args[1], int) or args[1] < 0:
            raise fault("expected magic_value(name,position), with positions from 0")
        bias.constant_places.add((args[0], args[1]))
    elif name.endswith("_pred"):
        if not isinstance(args[0], str) or not isinstance(args[1], int) or args[1] < 0:
            raise fault(f"expected {name}(name,arity)")
        if name == "without_pred":
            bias.left_out.add((args[0], args[1]))
        else:
            (bias.heads if name == "head_pred" else bias.bodies).append((args[0], args[1]))
    else:
        words = _elements(args[1])
        signature = (str(args[0]), len(words))
        if name == "type":
            bias.types[signature] = words
        elif set(words) <= {"in", "out"}:
            bias.inputs[signature] = tuple(i for i, word in enumerate(words) if word == "in")
        else:
            raise fault("each direction is in or out")


def _check_magic_values(bias: Bias) -> None:
    """Refuse a place that none of the listed predicates has."""
    listed = [*bias.heads, *bias.bodies]
    for name, position in sorted(bias.constant_places):
        arities = [arity for other, arity in listed if other == name]
        if max(arities, default=0) <= position and (arities or (bias.heads and bias.bodies)):
            hint = "" if arities else did_you_mean(name, [other for other, _ in listed])
            raise InputError(
                f"{bias.where('magic_value')}: magic_value({name},{position}): no listed"
                f" predicate has that argument, counting from 0{hint}"
            )


def _elements(term: Term) -> tuple[str, ...]:
    """`(person)` without its comma is a common slip for `(person,)`, and means the same."""
    return tuple(map(str, term.args if isinstance(term, Struct) and not term.name else [term]))
