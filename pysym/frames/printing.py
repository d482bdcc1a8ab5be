"""A frames model as an ASP program, with its price in bits. `asp/frames.lp` is its background."""

from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.frames.cells.laws import CellLaw, reading_facts
from pysym.frames.cells.readings import ANCHORS, MEASURES, PLANES, Reading
from pysym.frames.cells.step import FrameDraft
from pysym.frames.describe import DRAFTED, OWN_GATE, OWN_SELECTOR, Fact, Situation, Vector
from pysym.frames.gauges import GAUGE_BITS, Gauge
from pysym.frames.law_language import ENTITY, condition, gloss, term
from pysym.frames.looks import Entity, Grid, Look, digest
from pysym.frames.model_parts import ModelParts
from pysym.frames.transforms import LOOK
from pysym.induce.refinement import OnlineLaw
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, holds, variable

Origin = Hashable
"""What a rule is printed from: a law, a gauge, or the key of a patch. None
for a rule that only serves another."""
Printed = Iterator[tuple[Origin, ScoredRule]]

# These prices are reported, and steer no search.
COLOURS = 16
HEADING_BITS = 16.0
KEY_BITS = 40.0
"""To name a frame and an action."""
PATCH_GLOSS = "a literal patch for this frame and action"
UNDO_GLOSS = "the last step is taken back"
_SUBJECT = Var("Entity")


class Figures(NamedTuple):
    """The size of a theory, and of what it leaves unexplained."""

    laws: int
    patches: int
    theory_bits: float
    residual_bits: float
    compression: float


def theory(model: ModelParts, kind: str, state: Mapping[str, Any]) -> Theory:
    """The model's program: the adopted rules, and then those learned."""
    found = figures(model)
    summary = f"From {model.steps} steps: {found.laws} laws and {found.patches} literal patches."
    return Theory(
        (*model.given.rules, *(scored for _, scored in learned(model))),
        learner=kind,
        background=model.given.background,
        data_bits=found.residual_bits,
        raw_bits=model.raw_bits,
        notes=(summary, *model.descent.notes),
        figures={"steps": model.steps, "laws": found.laws, "patches": found.patches},
        state=state,
    )


def figures(model: ModelParts) -> Figures:
    """The figures of `theory`, without writing its rules."""
    own, tallies, given = model.descent.laws, model.cells.tallies, model.given.rules
    bars = [gauge for gauge in model.gauges if gauge.fixed is None]
    size = sum(_law_bits(own)) + sum(map(_patch_bits, model.patches.values()))
    size += HEADING_BITS * len(_headings(model)) + sum(scored.bits for scored in given)
    size += GAUGE_BITS * len(bars) + sum(tally.bits for tally in tallies)
    slips = sum(gauge.misses for gauge in model.gauges) * bits.exception(model.steps)
    residual = error_bits(model) + model.lost_bits + slips
    compression = model.raw_bits / (size + residual) if size + residual else 1.0
    heads = [scored.rule.head.name for scored in given]
    count = len(own) + len(model.gauges) + len(tallies)
    count += sum(map(heads.count, ("law", "paints", "undoes")))
    return Figures(count, len(model.patches) + heads.count("patch"), size, residual, compression)


def error_bits(model: ModelParts) -> float:
    """The cost of the examples that the learned laws get wrong."""
    descent = model.descent
    return descent.errors * bits.exception(descent.seen, len(descent.past.effects) + 1)


def cell_bits(cells: int, frame: Grid) -> float:
    """The cost of correcting so many cells of a frame."""
    return cells * bits.exception(frame.size, COLOURS)


def learned(model: ModelParts) -> Printed:
    """Every rule that the model has learned."""
    yield from laws(model)
    yield from headings(model)
    yield from gauges(model)
    yield from cell_laws(model)
    for key, patch in model.patches.items():
        frame, (kind, x, y) = key
        body = [holds("frame", frame), holds("action", kind)]
        if x >= 0:
            body.append(holds("click", x, y))
        rule = Rule(atom("patch", paint(patch)), tuple(body))
        yield key, ScoredRule(rule, _patch_bits(patch), 1, 0)


def laws(model: ModelParts) -> Printed:
    """The learned laws, numbered after the user's, which therefore overrule them.

    Then the aspects of new transforms, so that each competes with the laws of its kind.
    """
    own, first = model.descent.laws, model.given.last_law + 1
    for number, (law, cost) in enumerate(zip(own, _law_bits(own), strict=True), first):
        rule = model.language.describe(law, number)
        yield law, ScoredRule(rule, cost, law.support, law.errors, gloss(law))
    adopted = [scored.rule for scored in model.given.rules]
    for (name, arity), aspect in model.given.transforms.items():
        new = term((name, *map(variable, range(arity))))
        rule = Rule(atom("aspect", _SUBJECT, new, aspect), (holds("law", ANY, _SUBJECT, new),))
        if aspect != LOOK and rule not in adopted:
            yield None, ScoredRule(rule, 0.0, None, None)


def headings(model: ModelParts) -> Printed:
    """The learned headings, if any rule reads them."""
    for key, way in _headings(model).items():
        (kind, x, y, colour, *home), counts = key, model.headings[key]
        body = [holds("action", kind)]
        if (x, y) != (-1, -1):
            body.append(holds("click_on", x, y))
        body += [holds("sprite", ENTITY), holds("colour", ENTITY, colour)]
        if home:
            body.append(holds("home", ENTITY, *home))
        rule = Rule(atom("own_heading" if home else "heading", ENTITY, *way), tuple(body))
        yield None, ScoredRule(rule, HEADING_BITS, counts[way], sum(counts.values()) - counts[way])


def gauges(model: ModelParts) -> Printed:
    """The learned gauges, each with the steps that count towards it."""
    for gauge in (gauge for gauge in model.gauges if gauge.fixed is None):
        parts = gauge.lane.length // gauge.unit
        rule = Rule(atom("gauge", gauge.number, parts, gauge.unit, *gauge.rate()))
        yield gauge, ScoredRule(rule, GAUGE_BITS, gauge.hits, gauge.misses, gauge_gloss(gauge))
        for kind, effective in gauge.counted_steps():
            body = [] if kind is None else [holds("action", kind)]
            if effective is not None:
                body.append(Literal(atom("effective"), not effective))
            rule = Rule(atom("counts", gauge.number), tuple(body))
            yield None, ScoredRule(rule, 0.0, gauge.ticks, 0)


def cell_laws(model: ModelParts) -> Printed:
    """The learned laws about cells, numbered after the user's. They are counted in steps."""
    for number, tally in enumerate(model.cells.tallies, model.given.last_painter + 1):
        support, errors = int(tally.good.any(axis=1).sum()), int(np.count_nonzero(tally.bad))
        law = tally.law
        yield law, ScoredRule(law.rule(number), tally.bits, support, errors, cell_gloss(law))


def draft_facts(model: ModelParts, draft: FrameDraft) -> list[Struct]:
    """What cell laws can test once the draft is made. Of the cells, only what some rule reads."""
    found = [condition(fact, 0) for fact in sorted(draft.gates, key=str) if fact[0] in DRAFTED]
    laws, names = [law for law in model.cells.laws if not law.undoes], model.given.reads
    if not laws and not model.given.paints:
        return found
    readings = [reading for law in laws for reading in law.readings]
    readings += [Reading(name) for name in PLANES if name in names]
    for name in names.intersection((*MEASURES, "colour_at")):
        readings += [Reading(name, anchor=anchor) for anchor in ANCHORS]
    return found + reading_facts(draft.sheets, readings)


def step_facts(model: ModelParts, situation: Situation) -> list[Struct]:
    """What is known of a step before any law is applied, without what a background derives."""
    scene, (_, x, y) = situation.scene, situation.action
    found = [condition(fact, 0) for fact in situation.gate if fact[0] != OWN_GATE]
    found += [condition(fact, 0) for fact in situation.memory.history.gates(situation.action[0])]
    found.append(atom("frame", digest(scene.frame)))
    if x >= 0:
        found.append(atom("click", x, y))
    for i, selectors in enumerate(situation.selectors):
        found.append(atom("entity", i))
        found += [condition(fact, i) for fact in selectors if fact[0] != OWN_SELECTOR]
        found += [atom("anchor", i, name, *way) for name, way in situation.anchors(i).items()]
    for i, way in situation.headings.items():
        if not model.headings.of(situation.cause, situation.memory.identity(scene.entities[i])):
            found.append(atom("own_heading", i, *way))  # it takes that of what pushes it
    return found


def gauge_facts(model: ModelParts, levels: list[int | None], effective: bool) -> list[Struct]:
    """The hidden counters, and whether the step changes anything else."""
    pairs = zip(model.gauges, levels, strict=True)
    found = [
        atom("counter", gauge.number, gauge.count(at)) for gauge, at in pairs if at is not None
    ]
    return [*found, atom("effective")] if effective else found


def paint(patch: Entity | None) -> Term:
    """A literal change as a term."""
    return term(("paint", *patch)) if patch else "nothing"


def gauge_gloss(gauge: Gauge) -> str:
    """A gauge in words."""
    lane = gauge.lane
    return (
        f"the bar at ({lane.left},{lane.top}) turns from colour {lane.full} to {lane.spent}"
        f" as a hidden counter runs through {gauge.rate()[0]} steps"
    )


def cell_gloss(law: CellLaw) -> str:
    """What a cell law does, in words."""
    if law.undoes:
        return UNDO_GLOSS
    if isinstance(law.source, int):
        return f"some cells take colour {law.source}"
    name, dx, dy, sx, sy, anchor = law.source
    if anchor:
        return f"some cells take the colour at the {anchor.replace('_', ' ')}"
    if name != "cell":
        return f"some cells take their {name} colour"
    if (sx, sy) != (1, 1):
        return "some cells mirror others"
    return f"some cells shift by ({-dx},{-dy})" if dx or dy else "some cells stay as they are"


def _patch_bits(patch: Entity | None) -> float:
    return KEY_BITS + (_look_bits(patch.look) if patch else 0.0)


@lru_cache(maxsize=4096)
def _look_bits(look: Look) -> float:
    colours = len(np.unique(look.pixels[look.mask]))
    outline = bits.natural(look.width) + bits.natural(look.height) + 1
    if look.area < look.mask.size:
        outline += bits.subset(look.mask.size, look.area)
    return outline + colours * bits.choice(COLOURS) + look.area * bits.choice(colours)


def _law_bits(laws: list[OnlineLaw]) -> Iterator[float]:
    """Each law's bits, with those of the look that it is the first to draw."""
    drawn: set[Look] = set()
    for law in laws:
        new = {part for part in law.explanation if isinstance(part, Look)} - drawn
        drawn |= new
        yield law.bits + sum(map(_look_bits, new))


def _headings(model: ModelParts) -> dict[Fact, Vector]:
    """The headings, if a rule reads them; a sprite's own only where its colour's differs."""
    follows = any("heading" in law.explanation for law in model.descent.laws)
    if not follows and not model.given.reads_headings:
        return {}
    found = {}
    for key in model.headings:
        cause, identity = key[:3], key[3:]
        way = model.headings.of(cause, identity)
        if way and (len(identity) == 1 or way != model.headings.of(cause, identity[:1])):
            found[key] = way
    return found
