"""Learn any rules that the modes allow: enumerate them, plainest first, and select among them."""

from dataclasses import replace
from itertools import chain

from pysym.deadline import Deadline, TimeUpError
from pysym.las.dependence import Dependence
from pysym.las.scoring import Scores, scored
from pysym.las.selection import Selector
from pysym.las.space import RuleSpace
from pysym.las.task import CONSTANT, CutShortError, Induced, LasTask, Modes
from pysym.logic.program import subterms
from pysym.logic.terms import CHOICE, Rule, Struct, Term
from pysym.solvers import asp_source
from pysym.solvers.asp_syntax import read_program

USUAL = 3
"""Up to this difficulty, rules are weighed together: constraints of three literals, others two."""
FEW_RULES = 600
"""Harder rules join them at once while all are no more than this, which costs under a second."""
CHOICE_WEIGHT = 10
"""A choice rule, with its bounds, takes about as long to ground and solve as so many others."""
EXAMPLES_A_LITERAL = 4
"""With fewer, harder rules are tried even though a program fits. Set on the planted tasks."""
MANY_RULES = 50_000
"""Past this, no harder rules are tried: each counterexample would take seconds to ground."""


def learn_any(task: LasTask, dependence: Dependence, prove: bool, deadline: Deadline) -> Induced:
    """Harder rules are added while nothing fits, or to the end for a proof."""
    modes = with_constants(task, deadline)
    levels = enumerate(RuleSpace(modes, dependence.varying, deadline).levels())
    selector, rules = Selector(task, dependence, prove, deadline), list[Rule]()
    # With weights something always fits, so too plain a start would only pay for every example.
    usual = USUAL + 1 if any(example.weight for example in task.examples) else USUAL
    best: Induced | None = None
    try:
        for difficulty, harder in levels:
            is_offered = difficulty <= usual or _weight([*rules, *harder]) <= FEW_RULES or prove
            if harder and not is_offered:
                is_last = len(rules) + len(harder) > MANY_RULES
                best = selector.select(_candidates(task, rules, deadline), explain=is_last)
                if best and (is_last or difficulty > USUAL + 1 or _convinces(task, best)):
                    return best._replace(proved=False)
            rules += harder
        best = selector.select(_candidates(task, rules, deadline), explain=True)
    except (TimeUpError, KeyboardInterrupt) as stop:
        raise CutShortError(Induced(best.rules if best else selector.latest), stop) from None
    assert best
    # Choice rules with one head share their bounds, so some programs with them are passed over.
    return best._replace(proved=best.proved and all(rule.head.name != CHOICE for rule in rules))


def _convinces(task: LasTask, found: Induced) -> bool:
    """Whether a program is too short to fit all the examples by chance."""
    length = sum(rule.size for rule, _ in found.rules)
    return length * EXAMPLES_A_LITERAL <= len(task.examples)


def _weight(rules: list[Rule]) -> int:
    return sum(CHOICE_WEIGHT if rule.head.name == CHOICE else 1 for rule in rules)


def _candidates(task: LasTask, rules: list[Rule], deadline: Deadline) -> Scores:
    scores = scored(task, rules, deadline)
    return scores._replace(candidates=[*scores.candidates, *task.modes.listed])


def with_constants(task: LasTask, deadline: Deadline) -> Modes:
    """The modes, with the constants of each type that the background or a context states."""
    modes = task.modes
    terms = (term for mode in modes.declared for term in subterms(mode.atom))
    kinds = {str(t.args[0]) for t in terms if type(t) is Struct and t.signature == (CONSTANT, 1)}
    if not (kinds := kinds if modes.typed_by_background else kinds - modes.constants.keys()):
        return modes
    only = [(kind, 1) for kind in sorted(kinds)]
    facts = asp_source.answer_set(task.background, "", task.constants, deadline, only) or []
    distinct = {e.context: e.source for e in task.examples if any(k in e.context for k in kinds)}
    stated = (read_program(text, name).facts for name, text in deadline.watch(distinct.values()))
    found: dict[str, dict[Term, None]] = {k: dict.fromkeys(v) for k, v in modes.constants.items()}
    for fact in chain(facts, chain.from_iterable(stated)):
        if fact.signature in only:
            found.setdefault(fact.name, {})[fact.args[0]] = None
    return replace(modes, constants={kind: list(values) for kind, values in found.items()})
