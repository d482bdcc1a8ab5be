"""Apply a model's laws to one step: in Python, or in clingo where a user has a say."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from pysym.errors import InputError
from pysym.frames import printing, transforms
from pysym.frames.cells.laws import CellLaw
from pysym.frames.cells.step import FrameDraft
from pysym.frames.describe import Fact, Situation, Vector
from pysym.frames.looks import MAX_COLOUR, Entity, Grid, Look, Mask, painted
from pysym.frames.model_parts import ModelParts
from pysym.frames.transforms import LOOK, MOVE, TRANSFORMS, aspect_of
from pysym.induce.refinement import OnlineLaw
from pysym.logic.terms import Struct, Term


class LawClaim(NamedTuple):
    """A law's word on one aspect of one subject."""

    subject: int
    aspect: Hashable
    transform: Fact
    law: OnlineLaw | None
    """None if the law is a user's."""
    number: int | None = None
    """That of a user's law."""


class FrameOutcome(NamedTuple):
    """What the laws expect of one action."""

    world: Grid
    """The next frame, with its gauges full."""
    situation: Situation
    claims: list[LawClaim]
    fates: dict[int, Entity | None]
    births: list[Entity]
    draft: FrameDraft
    """The next frame before the cell laws have painted it."""
    painters: Sequence[CellLaw] = ()
    """The learned cell laws that changed the draft."""
    given: Mask | None = None
    """The cells that a user's `paints` rules decide."""
    literal: Grid | None = None
    """The next frame, if a user's `undoes` or `patch` rule gives it instead."""


def outcome(model: ModelParts, situation: Situation) -> FrameOutcome:
    """What the laws expect. The background's conditions are added to the situation."""
    if not model.given.is_bundled:
        return repainted(model, _by_clingo(model, situation))
    claims, ways, entities = [], {}, len(situation.scene.entities)
    gate = frozenset(situation.gate)  # hashed once, for all the subjects
    for subject, selectors in enumerate(situation.selectors):
        for aspect, law in model.descent.predict(gate.union(selectors)).items():
            claims.append(LawClaim(subject, aspect, law.explanation, law))
            moves = aspect == MOVE and subject < entities
            if moves and (way := transforms.displacement(situation, subject, law.explanation)):
                ways[subject] = way
    return repainted(model, _drawn(model, situation, claims, claims, ways))


def repainted(model: ModelParts, found: FrameOutcome) -> FrameOutcome:
    """An outcome, with its draft painted by the cell laws now in force."""
    world, painters = model.cells.paint(found.draft)
    if not model.given.paints or any(law.undoes for law in painters):
        return found._replace(world=world, painters=painters)
    rules = [scored.rule for _, scored in printing.cell_laws(model)]
    facts = printing.step_facts(model, found.situation) + printing.draft_facts(model, found.draft)
    world = found.draft.frame.copy()
    given, (height, width) = np.zeros(world.shape, np.bool_), world.shape
    colours: dict[tuple[int, int], int] = {}
    for each in model.given.solve(rules, facts, [("decides", 4)]):
        match each:
            case Struct("decides", (int(number), int(x), int(y), int(colour))) if (
                0 <= x < width and 0 <= y < height and 0 <= colour <= MAX_COLOUR
            ):
                if colours.setdefault((x, y), colour) != colour:
                    raise InputError(f"law {number} paints the cell ({x},{y}) in two colours")
                world[y, x], given[y, x] = colour, number <= model.given.last_painter
            case Struct("decides", (number, *rest)):
                raise InputError(f"{Struct('paints', (number, *rest))} names no cell or no colour")
    return found._replace(world=world, painters=painters, given=given)


def spending(
    model: ModelParts, outcome: FrameOutcome, levels: list[int | None], effective: bool
) -> dict[int, int]:
    """By its number, how many slices each gauge spends, as clingo derives it."""
    printed = [*printing.laws(model), *printing.headings(model), *printing.gauges(model)]
    facts = printing.step_facts(model, outcome.situation)
    facts += printing.gauge_facts(model, levels, effective)
    spent = {}
    for each in model.given.solve([scored.rule for _, scored in printed], facts):
        match each:
            case Struct("spends", (int(number), int(slices))):
                spent[number] = slices
    return spent


def _by_clingo(model: ModelParts, situation: Situation) -> FrameOutcome:
    given, scene = model.given, situation.scene
    rules = [scored.rule for _, scored in [*printing.laws(model), *printing.headings(model)]]
    derived = given.solve(rules, printing.step_facts(model, situation))
    subjects = range(len(situation.selectors))
    for subject, fact in given.conditions_in(derived):
        if subject is None:
            situation.gate.append(fact)
        elif isinstance(subject, int) and subject in subjects:
            situation.selectors[subject].append(fact)
    ways: dict[int, Vector] = {}
    for each in derived:
        match each:
            case Struct("moves", (int(subject), int(x), int(y))):
                if ways.setdefault(subject, (x, y)) != (x, y):
                    raise InputError(f"the laws move one entity in two ways: {each} is the second")
            case Struct("moves", (_, _, _)):
                raise InputError(f"{each} must be moves(Entity,X,Y), all of them integers")
    done = _standing(model, situation, derived)
    # What a new transform amounts to is drawn, but it is the law that is credited.
    credited = {claim.subject for claim in done if claim.transform[0] not in TRANSFORMS}
    claims = [c for c in done if c.law or c.number is not None or c.subject not in credited]
    found = _drawn(model, situation, claims, done, ways)
    if Struct("undoes") in derived:
        return found._replace(literal=found.draft.sheets.planes["earlier"][0])
    if patches := [each.args[0] for each in derived if each.signature == ("patch", 1)]:
        return found._replace(literal=painted(scene.frame, *map(given.patch, patches)))
    return found


def _standing(model: ModelParts, situation: Situation, derived: list[Struct]) -> list[LawClaim]:
    """A claim for each `does` atom."""
    learned = dict(enumerate(model.descent.laws, model.given.last_law + 1))
    looks = {str(entity.look): entity.look for entity in situation.scene.entities}
    for law in learned.values():
        looks |= {str(part): part for part in law.explanation if isinstance(part, Look)}
    numbers: dict[tuple[Term, ...], int] = {}
    for each in derived:
        if each.signature == ("law", 3) and isinstance(number := each.args[0], int):
            numbers[each.args[1:]] = min(number, numbers.get(each.args[1:], number))
    claims = []
    for each in (each for each in derived if each.signature == ("does", 2)):
        subject, first = each.args[0], numbers.get(each.args)
        if not isinstance(subject, int) or not 0 <= subject < len(situation.selectors):
            raise InputError(f"{each} speaks of no entity")
        if first in learned:
            law = learned[first]
            claims.append(LawClaim(subject, law.aspect, law.explanation, law))
        else:
            transform = model.given.transform(each.args[1], looks)
            aspect = (
                aspect_of(transform) or model.given.transforms[transform[0], len(transform) - 1]
            )
            claims.append(LawClaim(subject, aspect, transform, None, first))
    return claims


def _drawn(
    model: ModelParts,
    situation: Situation,
    claims: list[LawClaim],
    done: list[LawClaim],
    ways: dict[int, Vector],
) -> FrameOutcome:
    """The outcome in which the transforms of `done` are applied, and entities go their ways."""
    entities, births = situation.scene.entities, []
    fates: dict[int, Entity | None] = {}
    for subject, aspect, transform, _, _ in done:
        if aspect == MOVE or transform[0] not in TRANSFORMS:
            continue
        if aspect != LOOK:
            if born := transforms.birth(situation, subject, transform):
                births.append(born)
        elif subject in fates:
            raise InputError(f"the laws change one look in two ways: {transform[0]} is the second")
        elif subject < len(entities):
            fates[subject] = transforms.fate(situation, subject, transform)
    for subject, entity in enumerate(entities):
        if subject in ways and (fate := fates.get(subject, entity)) and fate[1:] == entity[1:]:
            fates[subject] = fate.moved(*ways[subject])
    fates = {i: fates[i] for i in sorted(fates) if fates[i] != entities[i]}
    world = model.perception.render(situation.scene, fates, births)
    return FrameOutcome(
        world,
        situation,
        claims,
        fates,
        births,
        FrameDraft(situation, fates, world, model.successors),
    )
