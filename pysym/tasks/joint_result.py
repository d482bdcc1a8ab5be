"""The theory of a joint search, with its figures and notes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pysym.core.outputs import DUMP, Output, write
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import Stop, TimeUpError
from pysym.files import StrPath, files_read
from pysym.logic.printer import format_term
from pysym.logic.program import Signature
from pysym.logic.terms import Rule
from pysym.relational.knowledge.background import RuleSet
from pysym.solvers import encodings
from pysym.solvers.asp_source import labelled
from pysym.tasks import verify
from pysym.tasks.counts import Counts
from pysym.tasks.joint import JointSearch
from pysym.tasks.joint_choice import JointTheory
from pysym.tasks.notes import named, noted, unchecked, unproved


def joint_report(search: JointSearch, stop: Stop) -> Theory:
    """The best theory so far. It was solved with the background when it was chosen."""
    base = search.background
    notes = [*search.bias.notes, *base.notes]
    figures: dict[str, Any] = {"exact": None, "optimal": False, "stopped": stop.word}
    if stop is not Stop.FINISHED and search.in_hand:
        try:
            search.chooser.score(search.in_hand)
        except TimeUpError:
            if not search.best or not search.best.rules:
                rules = tuple(ScoredRule(*each, None, None) for each in search.in_hand.items())
                theory = Theory(rules, "solve", "asp", base.text, figures=figures)
                return unchecked(noted(theory, *notes), stop)
    if (best := search.best) is None:
        cause = "with the rules that were found, the background has no answer set"
        notes.append(f"No theory: {cause if stop is Stop.FINISHED else stop.value}.")
        figures["exact"] = False if stop is Stop.FINISHED else None
        return Theory((), "solve", "asp", base.text, notes=tuple(notes), figures=figures)
    for target, found in best.outcomes.items():
        kind = found.counts.verdict(bool(best.rules), search.is_noisy)
        if not best.rules and not best.errors:
            kind = "the background needs no further rule"
        notes.append(f"{target[0]}/{target[1]}: {kind}: {found.counts}.")
    counts = Counts.total(each.counts for each in best.outcomes.values())
    figures |= {"exact": not counts.errors, **counts.figures}
    if not counts.negatives:
        figures["exact"] = False if counts.errors else None
        with suppress(TimeUpError):
            program = RuleSet(tuple(best.rules))
            new = (verify.new_atoms(base, program, *each) for each in best.outcomes.items())
            figures["new_atoms"] = total = sum(filter(None, new))
            notes.append(f"It derives {total} new atoms, which no example checks.")
    notes += _remarks(search, best, stop)
    error_bits = search.chooser.error_bits
    ordered = sorted(best.rules, key=lambda rule: _place(rule, search.heads))
    return Theory(
        tuple(ScoredRule(rule, best.rules[rule], *_shares(search, best, rule)) for rule in ordered),
        "solve",
        "asp",
        base.text,
        data_bits=(sum(best.strict_cost[:2]) + figures.get("new_atoms", 0)) * error_bits,
        raw_bits=_raw_errors(search) * error_bits,
        notes=tuple(notes),
        figures=figures,
    )


def write_joint_dump(path: StrPath, search: JointSearch) -> None:
    """The last selection problem, with the background, for plain clingo."""
    text = labelled([encodings.source("las_together"), *search.chooser.program])
    write({Output(path, DUMP): text + "\n"}, list(files_read.values()))


def _place(rule: Rule, heads: list[Signature]) -> tuple[bool, Signature, bool]:
    """Each predicate's rules together, base cases first; invented predicates last."""
    own = rule.head.signature
    return own not in heads, own, any(goal.atom.signature == own for goal in rule.body)


def _raw_errors(search: JointSearch) -> int:
    """The weight of the examples that would have to be listed with no theory."""
    if alone := search.chooser.scored.get(frozenset()):
        return sum(alone.strict_cost[:2])
    return sum(search.chooser.evidence.positives.values())


def _shares(search: JointSearch, best: JointTheory, rule: Rule) -> tuple[int | None, int | None]:
    """The examples that a rule gets right and wrong: those it derives, and those it decides."""
    try:
        without = search.chooser.rescored({r: b for r, b in best.rules.items() if r != rule})
    except TimeUpError:
        return None, None
    bit, right, wrong = 2 << list(best.rules).index(rule), 0, 0
    for target, found in best.outcomes.items():
        other = without.outcomes[target] if without else found
        for wanted, now, then in zip((True, False), found, other, strict=True):
            for got, before in zip(now, then, strict=True):
                if got & bit or bool(got) != bool(before):
                    right += bool(got) == wanted
                    wrong += bool(got) != wanted
    return right, wrong


def _remarks(search: JointSearch, best: JointTheory, stop: Stop) -> Iterator[str]:
    yield from unproved(bool(best.rules), stop)
    if tuple(best.rules) in search.background.ambiguous:
        yield "There are several answer sets: an atom is derived if it is in some optimal one."
    if len(best.rules) > (limit := search.bias.limits.get("max_clauses", len(best.rules))):
        yield f"Not honoured: max_clauses({limit})."
    learned = {rule.head.signature for rule in best.rules}
    for (name, arity), where in search.background.unknown.items():
        if (name, arity) not in learned and not search.bias.heads:
            yield f"Nothing defines {name}/{arity} ({where}), so it never holds."
    missed, derived = ([format_term(each) for each in side] for side in best.wrong)
    if search.is_noisy and best.rules:
        signed = [f"pos({each})" for each in missed] + [f"neg({each})" for each in derived]
        yield from named("Taken to be wrong", signed)
    else:
        yield from named("Negatives that it derives", derived)
        yield from named("Not derived", missed)
