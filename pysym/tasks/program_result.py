"""The theory of a search for a whole program, with the figures that the real solver gives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pysym.core import bits
from pysym.core.theory import Theory
from pysym.deadline import Stop, TimeUpError
from pysym.errors import InputError
from pysym.logic.printer import format_term
from pysym.logic.program import Signature
from pysym.relational.bias.directives import Bias
from pysym.relational.knowledge.background import Background, RuleSet
from pysym.relational.knowledge.relations import Ids
from pysym.relational.programs.clauses import AtomSet, joined
from pysym.relational.programs.targets import UNLISTED
from pysym.tasks import verify
from pysym.tasks.counts import Counts
from pysym.tasks.notes import NAMED, named, noted, unproved, untested
from pysym.tasks.result import checked

Found = dict[Signature, verify.Outcomes]


class Learned(NamedTuple):
    program: RuleSet
    bits: Sequence[float]
    """For each rule."""
    is_noisy: bool


def false_atoms(
    background: Background, program: RuleSet, targets: Sequence[Signature]
) -> dict[Signature, Ids]:
    """What the program derives that is neither a positive nor a fact of the background."""
    found = _listed(background, program, targets)
    own = [each for each in targets if each in background.defined]
    facts = _listed(background, RuleSet(()), own) if own else {}
    for target, atoms in found.items():
        true = [background.examples(target)[0], facts.get(target, atoms[:, :0])]
        found[target] = atoms[:, ~AtomSet(joined(true, target[1])).has(atoms)]
    return found


def program_report(
    learned: Learned, background: Background, bias: Bias, stop: Stop, is_closed: bool
) -> Theory:
    """The theory. It has figures only if there is time to solve it."""
    verified = partial(
        _verified, learned=learned, background=background, stop=stop, is_closed=is_closed
    )
    theory = checked(learned.program, learned.bits, background, stop, verified)
    return replace(theory, notes=(*bias.notes, *background.notes, *theory.notes))


def tested_closed(theory: Theory, unseen: Background, where: str) -> Theory:
    """The theory with its figures on another input, whose positives are complete too."""
    program = RuleSet(tuple(scored.rule for scored in theory.rules), theory.tabled)
    targets = sorted(unseen.positives)
    try:
        unseen.negatives = false_atoms(unseen, program, targets)
        counts = Counts.total(verify.outcomes(unseen, program, each).counts for each in targets)
    except TimeUpError:
        return untested(theory, where, Stop.TIMEOUT.value)
    note = f"Test on {where}: {_closed_counts(counts)}."
    return noted(theory, note, test=_closed_figures(counts))


def _verified(
    theory: Theory, learned: Learned, background: Background, stop: Stop, is_closed: bool
) -> Theory:
    program, targets = learned.program, sorted(background.positives)
    if is_closed:
        background.negatives = false_atoms(background, program, targets)
    found = {target: verify.outcomes(background, program, target) for target in targets}
    shares, notes = list(_shares(background, program, found, is_closed)), []
    data_bits = raw_bits = 0.0
    for target, outcomes in found.items():
        counts = outcomes.counts
        has_rules = any(rule.head.signature == target for rule in program.rules)
        listed = counts._replace(true_negatives=1) if is_closed else counts
        verdict = listed.verdict(has_rules, learned.is_noisy)
        shown = _closed_counts(counts) if is_closed else counts
        notes.append(f"{target[0]}/{target[1]}: {verdict}: {shown}.")
        each = bits.exception(max(2, _atoms(background, target, is_closed or not counts.negatives)))
        data_bits, raw_bits = data_bits + counts.errors * each, raw_bits + counts.positives * each
    counts = Counts.total(each.counts for each in found.values())
    figures: dict[str, Any] = {
        **theory.figures,
        **(_closed_figures(counts) if is_closed else counts.figures),
        "exact": not counts.errors and bool(program.rules),
    }
    if not is_closed and not counts.negatives:
        new = sum(each.shape[1] for each in false_atoms(background, program, targets).values())
        figures |= {"exact": None if figures["exact"] else False, "new_atoms": new}
        notes.append(f"It derives {new} new atoms, which no example checks.")
    notes += unproved(bool(program.rules), stop)
    return replace(
        theory,
        rules=tuple(
            rule._replace(support=support, errors=errors)
            for rule, (support, errors) in zip(theory.rules, shares, strict=True)
        ),
        data_bits=data_bits,
        raw_bits=raw_bits,
        notes=(*notes, *_errors(background, found)),
        figures=figures,
    )


def _shares(
    background: Background, program: RuleSet, found: Found, is_closed: bool
) -> Iterator[tuple[int, int]]:
    """What each rule derives. An invented predicate's rules get the examples that they decide."""
    sides = [[*chain(*(each[side] for each in found.values()))] for side in (0, 1)]
    for place, rule in enumerate(program.rules):
        if rule.head.signature in found:
            right, wrong = (sum(o > 0 and bool(o & 2 << place) for o in side) for side in sides)
            yield right, wrong
            continue
        rest, changes = program.only(n for n in range(len(program.rules)) if n != place), [0, 0]
        for target, atoms in _listed(background, rest, list(found)).items():
            without = AtomSet(atoms)
            for sign, examples in enumerate(background.examples(target)):
                now, then = np.array(found[target][sign]) > 0, without.has(examples)
                changes[sign] += int((now & ~then).sum())
                changes[1 - sign] += int((then & ~now).sum())
            if is_closed:
                known = AtomSet(joined(background.examples(target), target[1]))
                changes[0] += int((~known.has(without.atoms)).sum())
        yield changes[0], changes[1]


def _listed(
    background: Background, program: RuleSet, targets: Sequence[Signature]
) -> dict[Signature, Ids]:
    if (found := background.derived(program, targets)) is None:
        raise InputError(UNLISTED)
    return dict(zip(targets, found, strict=True))


def _atoms(background: Background, target: Signature, is_closed: bool) -> float:
    """Among how many atoms an error is named."""
    atoms = joined(background.examples(target), target[1])
    if not is_closed:
        return int(atoms.shape[1])
    return float(np.prod([len(np.unique(column)) + 1.0 for column in atoms]))


def _closed_counts(counts: Counts) -> str:
    others = {0: "nothing else", 1: "1 other atom"}.get(
        counts.false_positives, f"{counts.false_positives} other atoms"
    )
    return f"derives {counts.true_positives} of {counts.positives} positives and {others}"


def _closed_figures(counts: Counts) -> dict[str, float]:
    """The true negatives are not counted, so precision takes the place of specificity."""
    figures = {k: v for k, v in counts.figures.items() if k not in ("specificity", "accuracy")}
    del figures["true_negatives"]
    derived = counts.true_positives + counts.false_positives
    return figures | {"precision": counts.true_positives / derived if derived else 1.0}


def _errors(background: Background, found: Found) -> Iterator[str]:
    for side, cause in enumerate(("Not derived", "Derived, but false")):
        names, total = list[str](), 0
        for target, outcomes in found.items():
            wrong = background.examples(target)[side][:, (np.array(outcomes[side]) > 0) == side]
            shown = background.atoms(target[0], wrong[:, :NAMED])
            names += [format_term(each, background.dialect) for each in shown]
            total += wrong.shape[1]
        yield from named(cause, names, total)
