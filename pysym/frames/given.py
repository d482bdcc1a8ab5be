"""The part of a frames model that a user gives: its background, and the rules that it adopted.

While that is only the bundled `asp/frames.lp`, Python applies the laws. Otherwise clingo does.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from pysym.core.theory import ScoredRule
from pysym.errors import InputError, did_you_mean
from pysym.frames.cells.readings import MEASURES, PLANES
from pysym.frames.describe import DRAFTED, GATES, OWN_GATE, OWN_SELECTOR, SELECTORS, Fact
from pysym.frames.law_language import FrameLanguage, from_term
from pysym.frames.looks import Entity, Look, plain_look
from pysym.frames.transforms import APPEAR, DRAWING, LOOK, MOVE, MOVING, TRANSFORMS, aspect_of
from pysym.induce.background import parsed, undefined
from pysym.logic.printer import format_facts, format_term, is_name
from pysym.logic.program import Dependencies, Signature, Statement, atoms, is_value
from pysym.logic.terms import Rule, Struct, Term
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source

AGENT_HEADS = frozenset({("completes", 0), ("loses", 0), ("goal", 0), ("skill", 2)})

_DIVIDER = "\n% The user's background follows.\n"
_OF_ENTITIES = {(name, arity + 1) for name, arity in SELECTORS.items()}
_OF_ENTITIES |= {("entity", 1), ("anchor", 4), ("heading", 3), ("own_heading", 3)}
_AFTER_DRAWING = {("effective", 0), ("counter", 2), ("earlier", 1), *DRAFTED.items()}
_AFTER_DRAWING |= {("place", 2), ("colour_at", 2), *((name, 3) for name in PLANES)}
_AFTER_DRAWING |= {(name, 4) for name in MEASURES}
"""These facts are known only of a real step, once its laws have been applied."""
_FACTS = {*GATES.items(), ("frame", 1), ("click", 2), *_OF_ENTITIES, *_AFTER_DRAWING}
_PERCEIVED = {("heading", 3), ("own_heading", 3), ("gauge", 5)}
"""Perception needs these before any solving, so they are rules of a fixed form."""
_LEARNED = {("law", 3), ("counts", 1), ("undoes", 0), ("patch", 1), ("paints", 4), *_PERCEIVED}
_PAINTING = {("paints", 4), ("painted_over", 3), ("decides", 4)}
_OUTCOMES = {("law", 3), ("does", 2), ("moves", 3), ("undoes", 0), ("patch", 1)}


def with_encoding(background: str) -> str:
    """A user's background, below the `frames.lp` that is in force."""
    return encodings.encoding("frames") + _DIVIDER + background


def split_background(background: str) -> tuple[str, str]:
    """The inverse of `with_encoding`: the encoding, and the user's part."""
    encoding, _, own = background.partition(_DIVIDER)
    return encoding, own


class GivenProgram:
    """It is checked as it is made. `looks` are the pictures that its transforms may name."""

    def __init__(
        self, background: str, rules: Sequence[ScoredRule] = (), looks: Iterable[Look] = ()
    ) -> None:
        if encodings.is_replaced("frames"):
            background = with_encoding(split_background(background)[1])
        self.background, self.rules = background, tuple(rules)
        text = "".join(f"{scored.rule}\n" for scored in rules)
        encoding, own = split_background(background)
        names = "frames.lp", "the background", "the rules"
        self.sources = list(map(Source, names, (encoding, own, text)))
        self.looks = {str(look): look for look in looks if look in text or look in background}
        self.conditions: dict[Signature, str] = {}
        """The predicates that learned laws may test, each an OWN_GATE or an OWN_SELECTOR."""
        self.transforms: dict[Signature, str] = {}
        """The new transforms of which it says what they do, each with the aspect that changes."""
        self.last_law = self.last_painter = 0
        self.paints = False
        """Whether it has a say in how cells are painted."""
        self.reads: set[str] = set()
        """The names of the predicates that it tests."""
        self.reads_headings = False
        self.is_bundled = not rules and background == encodings.bundled("frames").text + _DIVIDER
        if not self.is_bundled:
            self._read()

    def language(self) -> FrameLanguage:
        """What laws may say beside this program, under the bias in force."""
        return FrameLanguage([n for n, _ in self.conditions], [n for n, _ in self.transforms])

    def solve(
        self, learned: Iterable[Rule], facts: Iterable[Struct], more: Iterable[Signature] = ()
    ) -> list[Struct]:
        """What follows in one step: its outcomes, and the background's conditions."""
        wanted = [*_OUTCOMES, ("spends", 2), *self.conditions, *more]
        shows = "".join(f"#show {name}/{arity}.\n" for name, arity in wanted)
        own = "".join(f"{rule}\n" for rule in learned) + format_facts(facts) + shows
        return asp_source.consequences(self.sources, own)

    def conditions_in(self, derived: Iterable[Struct]) -> Iterator[tuple[Term | None, Fact]]:
        """The background's conditions among some atoms, each after its subject if it has one."""
        for each in derived:
            kind = self.conditions.get(each.signature)
            if kind == OWN_GATE:
                yield None, (kind, each.name, *map(format_term, each.args))
            elif kind == OWN_SELECTOR:
                yield each.args[0], (kind, each.name, *map(format_term, each.args[1:]))

    def transform(self, found: Term, looks: Mapping[str, Look]) -> Fact:
        """The transform that a ground term stands for; an InputError if it cannot be drawn."""
        name, *args = transform = from_term(found)
        if (name, len(args)) in self.transforms:
            return transform
        if name in DRAWING and args:
            transform = name, self._look(args[0], looks), *args[1:]
        if aspect_of(transform) is None:
            raise self._unknown(found)
        return transform

    def patch(self, found: Term) -> Entity | None:
        """What the argument of a `patch` atom paints."""
        match from_term(found):
            case ("nothing",):
                return None
            case ("paint", look, int(x), int(y)):
                return Entity(self._look(look, {}), x, y)
        raise InputError(f"a patch is nothing or paint(Look,X,Y), not {format_term(found)}")

    def _look(self, name: Term, looks: Mapping[str, Look]) -> Look:
        text = format_term(name)
        if look := self.looks.get(text) or looks.get(text) or plain_look(text):
            return look
        raise InputError(f"the look {text} has not been seen, and is no rectangle")

    def _unknown(self, found: Term) -> InputError:
        if (name := from_term(found)[0]) in TRANSFORMS:
            return InputError(f"{format_term(found)} cannot be drawn: its arguments do not fit")
        hint = did_you_mean(str(name), TRANSFORMS)
        return InputError(
            f"{format_term(found)} is no transform that can be drawn, and no rule says what"
            f" follows from does(E,{format_term(found)}){hint}"
        )

    def _read(self) -> None:
        encoding, own, rules = (parsed(text, name).statements for name, text in self.sources)
        background = [*encoding, *own]
        bundled = parsed(encodings.bundled("frames").text, "frames.lp").statements
        if not rules and background == bundled:  # only the comments differ
            self.is_bundled = True
            return
        for each in background:
            if each.head and each.head.signature in _PERCEIVED | AGENT_HEADS:
                raise InputError(f"{each.head} cannot be in a background: adopt it as a rule")
        statements = [*background, *rules]
        added = [each for each in statements if each not in bundled]
        defined = {each.head.signature for each in statements if each.head}
        for each in added:
            for used, _ in atoms(each.body):
                self.reads.add(used.name)
                if used.signature == ("does", 2) and each.head:
                    self._note_transform(used.args[1], each.head)
        graph = Dependencies(statements)
        changed = [*added, *(each for each in bundled if each not in statements)]
        self.paints = any(each.head and each.head.signature in _PAINTING for each in changed)
        outcomes = _OUTCOMES.union(*map(graph.below, _OUTCOMES))
        for each in added:
            _check_body(each, defined, outcomes)
            if each.head:
                self._check_head(each.head, each.text)
        asp_source.predicates(self.sources)
        self.reads_headings = any("heading" in each.text or "vector" in each.text for each in added)
        selectors = _selectors(added)
        reserved = _LEARNED | {each.head.signature for each in bundled if each.head}
        unknowable = _OUTCOMES | _AFTER_DRAWING | {("gauge", 5), ("counts", 1)}
        for signature in sorted(defined - reserved):
            below = graph.below(signature)
            if is_name(signature[0]) and below & _FACTS and not below & unknowable:
                self.conditions[signature] = OWN_SELECTOR if signature in selectors else OWN_GATE

    def _note_transform(self, pattern: Term, consequence: Struct) -> None:
        name, *args = from_term(pattern)
        if not isinstance(name, str) or name in TRANSFORMS:
            return
        effect = consequence.name
        if consequence.signature == ("does", 2):
            effect = from_term(consequence.args[1])[0]
        self.transforms.setdefault((name, len(args)), LOOK)
        if effect in ("moves", *MOVING, APPEAR):
            self.transforms[name, len(args)] = APPEAR if effect == APPEAR else MOVE

    def _check_head(self, head: Struct, text: str) -> None:
        if head.signature in _FACTS - _PERCEIVED:
            raise InputError(f"{head} is read from the frame, so no rule may give it: {text}")
        if head.name in ("law", "patch", "undoes", "paints") and head.signature not in _LEARNED:
            raise InputError(f"{head} has the wrong number of arguments: {text}")
        if head.signature == ("patch", 1) and is_value(head.args[0]):
            self.patch(head.args[0])
        if head.signature not in (("law", 3), ("paints", 4)):
            return
        number, *_, transform = head.args
        if not isinstance(number, int):
            raise InputError(f"the number of {head} must be an integer: {text}")
        if head.name == "paints":
            self.last_painter = max(self.last_painter, number)
            return
        self.last_law = max(self.last_law, number)
        name, *args = from_term(transform)
        if is_value(transform):
            self.transform(transform, {})
        elif isinstance(name, str):
            drawn = name in TRANSFORMS and TRANSFORMS[name].count("{}") == len(args)
            if not drawn and (name, len(args)) not in self.transforms:
                raise self._unknown(transform)


def _check_body(statement: Statement, defined: set[Signature], outcomes: set[Signature]) -> None:
    head, body, text, _ = statement
    for used, _ in atoms(body):
        if used.signature not in defined and used.signature not in _FACTS | _LEARNED:
            raise undefined(used, defined | _FACTS, "step", text)
        if used.signature in _AFTER_DRAWING and head and head.signature in outcomes:
            raise InputError(f"{used} is known only after the laws are applied: {text}")


def _selectors(statements: Sequence[Statement]) -> set[Signature]:
    """The predicates whose first argument is an entity."""
    found, size = set(_OF_ENTITIES), 0
    while size < len(found):
        size = len(found)
        for head, body, _, _ in statements:
            subjects = [used.args[0] for used, _ in atoms(body) if used.signature in found]
            if head and head.args and head.args[0] in subjects:
                found.add(head.signature)
    return found
