"""Popper's directives in a task that also has modes, as more modes."""

from dataclasses import replace

from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.las.task import VARIABLE, ModeDeclaration, Modes
from pysym.logic.program import Signature
from pysym.logic.terms import Struct, atom
from pysym.relational.bias.directives import Bias
from pysym.solvers.asp_graph import outline
from pysym.solvers.asp_source import statements
from pysym.tasks.bias_file import read_directives
from pysym.tasks.reading import Task

_HONOURED = {"max_vars", "max_body", "enable_negation", "enable_recursion", "allow_singletons"}


def with_bias(modes: Modes, given: Task, deadline: Deadline) -> Modes:
    """The modes, with one for each `head_pred` and `body_pred`, and with the bias's limits."""
    bias = read_directives(given.bias, given.background, deadline)
    _refuse_the_rest(bias)

    def mode(signature: Signature, negative: bool = False) -> ModeDeclaration:
        name, arity = signature
        if arity and signature not in bias.types:
            raise InputError(f"{bias.where(name)}: beside modes, {name}/{arity} needs its type/2")
        placeholders = tuple(atom(VARIABLE, kind) for kind in bias.types.get(signature, ()))
        return ModeDeclaration(
            Struct(name, placeholders), negative=negative, where=bias.where(name)
        )

    heads = [*modes.heads, *map(mode, bias.heads)]
    bodies = [*modes.bodies, *(mode(each, "enable_negation" in bias.flags) for each in bias.bodies)]
    if "enable_recursion" in bias.flags:
        known = {each.atom for each in bodies}
        bodies += [each for each in heads if each.atom not in known]
    return replace(
        modes,
        heads=heads,
        bodies=bodies,
        max_vars=bias.limits.get("max_vars", modes.max_vars),
        max_body=bias.limits.get("max_body", modes.max_body),
    )


def _refuse_the_rest(bias: Bias) -> None:
    others = [*bias.flags, *bias.limits]
    kinds = {"magic_value_type": bias.constant_types, "numeric_type": bias.numeric_types}
    others += [name for name, types in kinds.items() if types]
    for name in sorted(set(others) - _HONOURED):
        raise InputError(f"{bias.where(name)}: pysym cannot honour {name} beside modes")
    for note in bias.notes:
        raise InputError(note)
    for name, text in bias.sources:
        for start, end, _ in statements(text):
            head = outline(text[start:end]).head
            if text.startswith(":-", start) or head == ("bad_body", 2):
                line = text.count("\n", 0, start) + 1
                raise InputError(f'{name}:{line}: beside modes, constrain rules with #bias("...").')
