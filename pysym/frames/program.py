"""A frames model as an ASP program, with its price in bits. `asp/frames.lp` is its background."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.frames.describe import GATES, Fact, Situation
from pysym.frames.gauges import GAUGE_BITS, MISS_BITS, Gauge
from pysym.frames.looks import Entity, Look
from pysym.frames.undo import UNDO_BITS
from pysym.induce.descent import Law
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds
from pysym.solvers import encodings

if TYPE_CHECKING:
    from pysym.frames.model import FrameModel

ERROR_BITS = 40.0
"""Pointing at one error takes a patch's key: the frame and the action."""
COLOUR_BITS = 4.0
HEADING_BITS = 16.0
PATCH_GLOSS = "a literal patch for this frame and action"

_E = Var("E")
_WORDS = {
    "move": "move by ({},{})",
    "follow": "move along its {} times ({},{})",
    "jump": "jump to {} + ({},{})",
    "slide_x": "slide to the column of {} + {}",
    "slide_y": "slide to the row of {} + {}",
    "vanish": "vanish",
    "recolour": "take colour {}",
    "copy_colour": "take the colour of its neighbour ({})",
    "resize": "grow by ({},{})",
    "become": "look like {}",
    "turn": "turn ({})",
    "morph": "take the shape {} at {} + ({},{})",
    "appear": "{} appears at {} + ({},{})",
    "arise": "{} arises at {} + ({},{})",
}


class Figures(NamedTuple):
    laws: int
    patches: int
    theory_bits: float
    residual_bits: float
    compression: float


def theory(model: "FrameModel", state: Mapping[str, Any]) -> Theory:
    found = figures(model)
    return Theory(
        tuple(rules(model)),
        learner=model.kind,
        background=encodings.encoding("frames"),
        data_bits=found.residual_bits,
        raw_bits=model.raw_bits,
        notes=(
            f"From {model.steps} steps: {found.laws} laws and {found.patches} literal patches.",
        ),
        figures={"steps": model.steps, "laws": found.laws, "patches": found.patches},
        state=state,
    )


def figures(model: "FrameModel") -> Figures:
    laws, undos = model.descent.laws, _undone(model)
    size = sum(_law_bits(laws)) + sum(map(patch_bits, model.patches.values()))
    size += HEADING_BITS * len(_headings(model))
    size += GAUGE_BITS * len(model.gauges) + UNDO_BITS * len(undos)
    slips = sum(gauge.misses for gauge in model.gauges) * MISS_BITS
    residual = model.descent.residual_bits + model.lost_bits + slips
    compression = model.raw_bits / (size + residual) if size + residual else 1.0
    count = len(laws) + len(model.gauges) + len(undos)
    return Figures(count, len(model.patches), size, residual, compression)


def rules(model: "FrameModel") -> Iterator[ScoredRule]:
    laws = model.descent.laws
    for number, (law, cost) in enumerate(zip(laws, _law_bits(laws), strict=True), 1):
        selects = any(fact[0] not in GATES for fact in law.needs)
        body = [Literal(condition(fact, _E)) for fact in _gate_first(law.needs)]
        body += [holds("entity", _E)] * (not selects)
        body += [Literal(condition(fact, _E), negated=True) for fact in _gate_first(law.bans)]
        head = atom("law", number, _E, term(law.explanation))
        yield ScoredRule(Rule(head, tuple(body)), cost, law.support, law.errors, gloss(law))
    for (kind, x, y, colour, *home), (way, support, errors) in _headings(model).items():
        body = [holds("action", kind), *[holds("click_on", x, y)] * ((x, y) != (-1, -1))]
        body += [holds("sprite", _E), holds("colour", _E, colour)]
        body += [holds("home", _E, *home)] * bool(home)
        head = atom("own_heading" if home else "heading", _E, *way)
        yield ScoredRule(Rule(head, tuple(body)), HEADING_BITS, support, errors)
    for number, gauge in enumerate(model.gauges):
        head = atom("gauge", number, gauge.lane.length // gauge.unit, gauge.unit, *gauge.rate())
        yield ScoredRule(Rule(head), GAUGE_BITS, gauge.hits, gauge.misses, gauge_gloss(gauge))
        for kind, effective in gauge.counted_steps():
            body = [] if kind is None else [holds("action", kind)]
            body += [] if effective is None else [Literal(atom("effective"), not effective)]
            yield ScoredRule(Rule(atom("counts", number), tuple(body)), 0.0, gauge.ticks, 0)
    for kind in _undone(model):
        if undo := model.undos.law(kind):
            rule = Rule(atom("undoes"), (holds("action", kind),))
            yield ScoredRule(rule, UNDO_BITS, undo.hits, undo.misses, undo_gloss(kind))
    for (frame, (kind, x, y)), patch in model.patches.items():
        body = [holds("frame", frame), holds("action", kind), *[holds("click", x, y)] * (x >= 0)]
        head = atom("patch", term(("paint", *patch)) if patch else "nothing")
        yield ScoredRule(Rule(head, tuple(body)), patch_bits(patch), 1, 0)


def facts(
    model: "FrameModel", situation: Situation, frame: str, levels: list[int | None], effective: bool
) -> list[Struct]:
    scene, (_, x, y) = situation.scene, situation.action
    found = [condition(fact, 0) for fact in situation.gate]
    found += [atom("frame", frame), *[atom("click", x, y)] * (x >= 0)]
    found += [atom("effective")] * effective
    for i, selectors in enumerate(situation.selectors):
        found += [atom("entity", i), *(condition(fact, i) for fact in selectors)]
        found += [atom("anchor", i, name, *way) for name, way in situation.anchors(i).items()]
    for i, way in situation.headings.items():
        if not model.headings.of(situation.cause, situation.memory.identity(scene.entities[i])):
            found.append(atom("own_heading", i, *way))  # it takes that of what pushes it
    for number, (gauge, level) in enumerate(zip(model.gauges, levels, strict=True)):
        if level is not None:
            found.append(atom("counter", number, gauge.count(level)))
    return found


def term(fact: Fact) -> Term:
    name, *args = (str(part) if isinstance(part, str) else part for part in fact)
    return Struct(name, tuple(args)) if args else str(name)


def condition(fact: Fact, subject: Term) -> Struct:
    args = [str(part) if isinstance(part, str) else part for part in fact[1:]]
    return atom(fact[0], *args) if fact[0] in GATES else atom(fact[0], subject, *args)


def gloss(law: Law) -> str:
    """A law in words: when, which entities, and what they do."""
    words = [(fact, "") for fact in law.needs] + [(fact, "not ") for fact in law.bans]
    gate, selector = (
        ", ".join(
            f"{sign}{fact[0].replace('_', ' ')} {','.join(map(str, fact[1:]))}".rstrip()
            for fact, sign in words
            if (fact[0] in GATES) == wanted
        )
        for wanted in (True, False)
    )
    does = _WORDS[law.explanation[0]].format(*law.explanation[1:])
    return f"{f'on {gate}' if gate else 'always'}: [{selector or 'any entity'}] => {does}"


def gauge_gloss(gauge: Gauge) -> str:
    lane = gauge.lane
    return (
        f"the bar at ({lane.left},{lane.top}) turns from colour {lane.full} to {lane.spent}"
        f" as a hidden counter runs through {gauge.rate()[0]} steps"
    )


def undo_gloss(action: int) -> str:
    return f"on action {action}: the last step is taken back"


def patch_bits(patch: Entity | None) -> float:
    return ERROR_BITS + (_look_bits(patch.look) if patch else 0.0)


@lru_cache(maxsize=4096)
def _look_bits(look: Look) -> float:
    colours = len(np.unique(look.pixels[look.mask]))
    outline = bits.natural(look.width) + bits.natural(look.height) + 1
    if look.area < look.mask.size:
        outline += bits.subset(look.mask.size, look.area)
    return outline + colours * COLOUR_BITS + look.area * bits.choice(colours)


def _law_bits(laws: list[Law]) -> Iterator[float]:
    """Each law's bits, with those of the look that it is the first to draw."""
    drawn: set[Look] = set()
    for law in laws:
        new = {part for part in law.explanation if isinstance(part, Look)} - drawn
        drawn |= new
        yield law.bits + sum(map(_look_bits, new))


def _headings(model: "FrameModel") -> dict[Fact, tuple[Fact, int, int]]:
    """The headings, if a law follows them; a sprite's own only where its colour's differs."""
    if not any("heading" in law.explanation for law in model.descent.laws):
        return {}
    found = {}
    for key, counts in model.headings.items():
        cause, identity = key[:3], key[3:]
        way = model.headings.of(cause, identity)
        if way and (len(identity) == 1 or way != model.headings.of(cause, identity[:1])):
            found[key] = way, counts[way], sum(counts.values()) - counts[way]
    return found


def _undone(model: "FrameModel") -> list[int]:
    return sorted({undo.action for undo in model.undos.hypotheses if undo.saving > 0})


def _gate_first(conditions: tuple[Fact, ...]) -> list[Fact]:
    return sorted(conditions, key=lambda fact: fact[0] not in GATES)
