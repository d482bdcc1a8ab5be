"""Changing a frames model's rules from outside: by a user's edit, or by `asp/select.lp`."""

from collections.abc import Collection, Iterable

import numpy as np

from pysym.core.bitsets import Weights, full
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.core.theory import ScoredRule
from pysym.errors import InputError
from pysym.frames import printing
from pysym.frames.cells.theory import CellTheory
from pysym.frames.describe import Fact, Vector
from pysym.frames.gauges import MAX_BUDGET, ROUNDINGS, Gauge
from pysym.frames.given import GivenProgram
from pysym.frames.looks import is_way
from pysym.frames.model_parts import ModelParts
from pysym.logic.terms import Literal, Rule, Struct, Var


def adopt(model: ModelParts, given: GivenProgram) -> None:
    """Put a program in the place of all that the model has learned, or refuse and change nothing.

    The examples that were remembered go too, since they were seen through another program.
    """
    learned = [source for source, _ in printing.learned(model)]
    printed_headings = bool(model.headings.fixed or any(printing.headings(model)))
    residual = printing.error_bits(model)
    put_in_force(model, given)
    _discard(model, learned)
    if printed_headings or model.headings.fixed:
        model.headings.clear()
    model.lost_bits += residual
    model.cells = CellTheory()
    model.descent, model.last = model.language.descent(), None


def put_in_force(model: ModelParts, given: GivenProgram) -> None:
    """Run with a program, whose headings and gauges perception then takes as they are."""
    rules, language = [scored.rule for scored in given.rules], given.language().checked()
    headings: dict[Fact, Vector] = {}
    rates: dict[Gauge, int] = {}
    for rule in rules:
        if rule.head.signature in (("heading", 3), ("own_heading", 3)):
            key, way = _heading(rule)
            if headings.setdefault(key, way) != way:
                raise InputError(f"{rule.head} is a second heading for the same sprites: {rule}")
        elif rule.head.signature == ("gauge", 5):
            gauge, rate = _gauge(rule, model.gauges)
            if rates.setdefault(gauge, rate) != rate:
                raise InputError(f"{rule.head} is a second rate for the same bar")
    model.given, model.language = given, language
    model.headings.fixed = headings
    for gauge in model.gauges:
        gauge.fixed = rates.get(gauge)
    model.descent.reprice(language)
    language.tune(model.descent)
    model.cells.restore(model.cells.window, model.cells.laws, language)


def select_rules(model: ModelParts) -> None:
    """Offer the whole theory to a user's `select.lp`: laws, gauges and patches alike.

    Each rule explains examples of its own, so the bundled encoding would keep them all.
    """
    offered = [(source, scored) for source, scored in printing.learned(model) if source is not None]
    candidates = [Candidate(pair, pair[1].bits, 1 << i) for i, pair in enumerate(offered)]
    weights = Weights(np.array([scored.support or 1 for _, scored in offered], np.int64))
    examples = Examples(full(len(offered)), 0, model.language.error_bits, weights)
    selection = select(candidates, examples, describe=_rule, start=candidates, exact=True)
    model.descent.notes = selection.notes or model.descent.notes
    kept = {candidate.rule[0] for candidate in selection.chosen}
    _discard(model, {source for source, _ in offered} - kept)


def _rule(offered: tuple[printing.Origin, ScoredRule]) -> Rule:
    return offered[1].rule


def _discard(model: ModelParts, sources: Collection[printing.Origin]) -> None:
    """Forget what these rules came from."""
    model.descent.drop(sources)
    model.gauges.keep([g for g in model.gauges if g.fixed is not None or g not in sources])
    for key in model.patches.keys() & sources:
        del model.patches[key]
    model.cells.tallies = [tally for tally in model.cells.tallies if tally.law not in sources]


def _heading(rule: Rule) -> tuple[Fact, Vector]:
    """The key among `Headings` of a rule in the printed form, and its way."""
    subject, x, y = rule.head.args
    parts: dict[str, Fact] = {}
    for literal in rule.body:
        match literal:
            case Literal(Struct("action", (int(),)) | Struct("click_on", (int(), int())), False):
                args = literal.atom.args
            case Literal(Struct("sprite", (who,)) | Struct("colour", (who, int())), False) if (
                who == subject
            ):
                args = literal.atom.args[1:]
            case Literal(Struct("home", (who, int(), int())), False) if who == subject:
                args = literal.atom.args[1:]
            case _:
                raise InputError(f"a heading cannot depend on {literal}: {rule}")
        if parts.setdefault(literal.atom.name, args) != args:
            raise InputError(f"{literal} contradicts another literal of {rule}")
    needed = {"action", "sprite", "colour"}
    if rule.head.name == "own_heading":
        needed.add("home")
    if parts.keys() - {"click_on"} != needed:
        raise InputError(f"{rule.head} needs just {', '.join(sorted(needed))} in its body: {rule}")
    if not (
        isinstance(subject, Var) and isinstance(x, int) and isinstance(y, int) and is_way(x, y)
    ):
        raise InputError(f"{rule.head} needs a variable, and then a way in cells: {rule}")
    cause = *parts["action"], *parts.get("click_on", (-1, -1))
    return (*cause, *parts["colour"], *parts.get("home", ())), (x, y)


def _gauge(rule: Rule, gauges: Iterable[Gauge]) -> tuple[Gauge, int]:
    """The gauge that a fact speaks of, and the rate that it gives it."""
    number, parts, unit, budget, rounding = rule.head.args
    if rule.body:
        raise InputError(f"a gauge cannot depend on {rule.body[0]}: {rule}")
    for gauge in gauges:
        if (number, parts, unit) == (gauge.number, gauge.lane.length // gauge.unit, gauge.unit):
            if isinstance(budget, int) and 0 < budget <= MAX_BUDGET and rounding in ROUNDINGS:
                return gauge, ROUNDINGS.index(rounding) * MAX_BUDGET + budget - 1
            raise InputError(
                f"{rule.head} needs from 1 to {MAX_BUDGET} steps, and one of {', '.join(ROUNDINGS)}"
            )
    raise InputError(f"{rule.head}: no bar of this number and size has been seen")
