"""How the clauses that lie ahead bear on the actions: the facts that `calls_for` rules read."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from pysym.logic.terms import Struct, Term, atom
from pysym.sentences.mentions import unnamed
from pysym.textgames.conventions import Conventions
from pysym.textgames.passages import PendingClause
from pysym.textgames.predicates import (
    OF_ACTION,
    OF_BOTH,
    OF_CLAUSE,
    VALUES_OF_ACTION,
    VALUES_OF_CLAUSE,
)
from pysym.textgames.scene import GameScene
from pysym.textgames.turns import Action, exit_name

MIN_STEM = 3
"""A verb of so many letters is also spelt by a word that begins with it, such as `opened`."""

Feature = tuple[str, str]
"""A predicate of a clause, an action or both, and its value if it takes one."""


class ClauseCall(NamedTuple):
    """A clause, an action that it may be calling for, and what holds of the two."""

    pending: PendingClause
    action: Action
    features: frozenset[Feature]

    def has(self, name: str) -> bool:
        return (name, "") in self.features

    @property
    def is_plain(self) -> bool:
        """Whether the clause has the action's verb, or its direction."""
        return self.has("spells") or (self.action.is_walk and self.has("names_all"))

    @property
    def is_order(self) -> bool:
        """Whether the clause begins with the action's verb, and names its things and no others."""
        begins = self.pending.clause.words[0] == self.action.verb
        return begins and self.has("names_only") and not self.has("is_echo")

    @property
    def fits(self) -> bool:
        """Whether to take the action would be to follow the clause, on some reading."""
        return self.has("spells") or self.has("names_all") or self.has("enters")


def feature_facts(features: Iterable[Feature], clause: Term, action: Term) -> Iterator[Struct]:
    """The features as facts about a clause and an action."""
    for name, value in sorted(features):
        subject = action if name in (*OF_ACTION, *VALUES_OF_ACTION) else clause
        if name in OF_BOTH:
            yield atom(name, clause, action)
        elif name in (*OF_CLAUSE, *OF_ACTION):
            yield atom(name, subject)
        else:
            yield atom(name, subject, value)


def is_feature(name: str, value: str) -> bool:
    """Whether a stored pair is one of the features."""
    is_flag = name in (*OF_BOTH, *OF_CLAUSE, *OF_ACTION) and not value
    return is_flag or name in (*VALUES_OF_CLAUSE, *VALUES_OF_ACTION)


def things_named(pending: PendingClause, scene: GameScene) -> list[str]:
    """The things that a clause names, in order. A direction names that exit of this room."""
    ways = ((each.name, exit_name(scene.room, each.name)) for each in pending.mentions)
    names = (way if way in scene.kinds else name for name, way in ways)
    return [name for name in names if name in scene.rooms or name in scene.carried]


def find_calls(
    ahead: list[PendingClause],
    options: dict[Action, bool],
    sites: Mapping[Action, str],
    scene: GameScene,
    conventions: Conventions,
    effective: Collection[str],
) -> list[ClauseCall]:
    """Each clause with each action whose first thing it names, or whose verb if it has no thing.

    `options` tells whether each action is ready, and `sites` in which room it would be taken.
    `effective` are the verbs that do something.
    """
    by_word: dict[str, list[Action]] = {}
    for action in options:
        by_word.setdefault((action.things or action.verb.split("_"))[0], []).append(action)
        if action.is_walk and scene.rooms.get(way := action.things[0]) == scene.room:
            by_word.setdefault(scene.leads.get(way, ""), []).append(action)
    calls, begun = list[ClauseCall](), set[int]()
    for at, pending in enumerate(ahead):
        passage, things = pending.passage, things_named(pending, scene)
        words = unnamed(pending.clause.words, pending.mentions)
        keys = dict.fromkeys([*things, *(each.name for each in pending.mentions), *words])
        actions = dict.fromkeys(action for key in keys for action in by_word.get(key, ()))
        found = {action: _relations(action, things, words, keys, scene) for action in actions}
        found = {
            action: own
            for action, own in found.items()
            if own
            and action != passage.cause  # an answer may repeat its command
            and (passage.is_kept or "spells" in own)
            and (pending.number, action) not in passage.ruled_out
        }
        if found:
            shared = set(_of_clause(ahead, at, things, is_next=passage.first not in begun))
            fits = {action: _closeness(own, options[action]) for action, own in found.items()}
            closest = max(fits.values())
            for action, own in found.items():
                flags = {
                    "fits_best": fits[action] == closest and any(closest[:-1]),
                    "names_site": sites[action] in keys,
                    "is_ready": options[action],
                    "has_effect": action.verb in effective,
                }
                features = {(name, "") for name in (*own, *filter(flags.get, flags))}
                features |= {("verb", action.verb), *(("second", t) for t in action.things[1:])}
                calls.append(ClauseCall(pending, action, frozenset(shared | features)))
        if things or any(word not in conventions.words for word in words):
            begun.add(passage.first)
    return calls


def _closeness(relations: list[str], is_ready: bool) -> tuple[bool, ...]:
    return *(name in relations for name in ("spells", "names_only", "names_all")), is_ready


def _relations(
    action: Action,
    things: list[str],
    words: tuple[str, ...],
    keys: Collection[str],
    scene: GameScene,
) -> list[str]:
    own = action.things
    if action.is_walk and own[0] not in things:
        is_aim = scene.leads.get(own[0]) in keys and {*things} <= {*scene.carried}
        return ["about", "enters"] if is_aim else []
    if own and own[0] not in things:
        return []
    stem = action.verb.partition("_")[0]
    if not own:  # a lone verb is also a common word, unless it stands out
        return ["about", "spells"] if stem in (words[:1] + words[-1:]) else []
    is_stem = len(stem) >= MIN_STEM
    names_all = all(thing in things for thing in own)
    at_hand = {*own, *(scene.places.get(thing) for thing in own)}
    holding = {
        "about": True,
        "names_all": names_all,
        "names_only": names_all and at_hand.issuperset(things),
        "in_order": names_all and sorted(own, key=things.index) == list(own),
        "spells": any(word == stem or (is_stem and word.startswith(stem)) for word in words),
    }
    return [name for name in holding if holding[name]]


def _of_clause(
    ahead: list[PendingClause], at: int, things: list[str], is_next: bool
) -> Iterator[Feature]:
    _, passage, clause, mentions = ahead[at]
    own = [e for e in ahead if e.passage is passage and e.clause.sentence == clause.sentence]
    flags = {
        "is_next": is_next,
        "is_fresh": passage.is_fresh,
        "is_echo": bool(things) and set(things) <= set(passage.last),
        "ends_sentence": not any(each.mentions for each in own if each.number > ahead[at].number),
    }
    yield from ((name, "") for name in flags if flags[name])
    yield "source", passage.source
    if clause.heading:
        yield "under", clause.heading
    yield from (("says", word) for word in unnamed(clause.words, mentions))
    for each in own:
        if each.number < ahead[at].number:
            yield from (("said_before", w) for w in unnamed(each.clause.words, each.mentions))
