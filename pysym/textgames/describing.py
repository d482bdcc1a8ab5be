"""One turn as the rules see it: things with their traits, actions as cases, and all as facts."""

from collections.abc import Iterable, Iterator

from pysym.logic.terms import Struct, atom
from pysym.textgames import lexicon
from pysym.textgames.calls import ClauseCall, feature_facts
from pysym.textgames.cases import ActionCase, Thing, Trait, relations, word_trait
from pysym.textgames.episode import Playthrough
from pysym.textgames.lexicon import Meaning
from pysym.textgames.predicates import HANDS_FULL, action_term, is_free, thing_facts
from pysym.textgames.scene import CARRIED, EXIT, FIXTURE
from pysym.textgames.turns import Action

CONTEXT = 30
"""How many of the things around a word help to choose its sense."""


class TurnDescription:
    def __init__(self, episode: Playthrough, own_facts: Iterable[Struct]) -> None:
        self._episode, self._scene, self._knowledge = episode, episode.scene, episode.knowledge
        self._own_facts = tuple(own_facts)
        self._things: dict[str, Thing] = {}
        self._cases: dict[Action, ActionCase] = {}
        self.mark(self._own_facts)

    def case(self, action: Action) -> ActionCase:
        """The action with the traits of its things."""
        if action not in self._cases:
            names, things = action.things, tuple(map(self.thing, action.things))
            found_there = len(names) == 2 and self._scene.found_at.get(names[0]) == names[1]
            self._cases[action] = ActionCase(action.verb, things, found_there)
        return self._cases[action]

    def thing(self, name: str) -> Thing:
        if name not in self._things:
            scene, kind = self._scene, self._scene.kinds.get(name, FIXTURE)
            marks = [Trait("kind", kind), *map(word_trait, scene.adjectives.get(name, ()))]
            marks += self._episode.text.notes.get(name, ())
            if kind == EXIT and name not in scene.leads:
                marks.append(Trait("state", "unexplored"))
            meaning = Meaning("", (), ()) if kind == EXIT else self._meaning(name)
            self._things[name] = Thing(name, meaning, tuple(marks))
        return self._things[name]

    def mark(self, facts: Iterable[Struct]) -> None:
        """What a user's reader or program says of one thing is a trait that rules may learn."""
        for name, args in sorted(facts, key=repr):
            if len(args) == 1 and args[0] in self._scene.kinds and is_free(name):
                thing, word = self.thing(str(args[0])), name.replace("_", " ")
                trait = Trait("adjective" if lexicon.is_adjective(word) else "class", word)
                self._things[thing.name] = thing._replace(marks=(*thing.marks, trait))
                self._cases.clear()

    def properties(self, name: str) -> list[str]:
        """The one-place predicates that hold of a thing, besides those of its state."""
        own = (fact.name for fact in self._thing_facts(name) if len(fact.args) == 1)
        return [*own, *self._knowledge.practice.serves(name)]

    def facts(
        self, actions: Iterable[Action], calls: Iterable[ClauseCall], is_brief: bool = False
    ) -> Iterator[Struct]:
        """The facts about these actions and clauses; and about the whole scene, unless brief."""
        scene, actions = self._scene, list(actions)
        yield from self._own_facts
        names = dict.fromkeys(thing for action in actions for thing in action.things)
        if not is_brief:
            yield from scene.map_facts()
            yield from scene.place_facts()
            yield from self._state_facts()
            names = dict.fromkeys([*scene.kinds, *names])
        for name in names:
            yield from self._thing_facts(name)
        for action in (each for each in actions if len(each.things) == 2):
            for relation in relations(self.case(action), self._knowledge.depth):
                yield atom(relation.value, *action.things)
        yield from self._episode.joined
        yield from dict.fromkeys(
            fact
            for pending, action, features in calls
            for fact in feature_facts(features, pending.number, action_term(*action))
        )

    def _state_facts(self) -> Iterator[Struct]:
        for thing in (*self._scene.rooms, *self._scene.carried):
            names = (*self._scene.state(thing), *self._knowledge.practice.serves(thing))
            yield from (atom(name, thing) for name in names if name != CARRIED and is_free(name))
        if self._scene.is_full:
            yield atom(HANDS_FULL)

    def _thing_facts(self, name: str) -> tuple[Struct, ...]:
        return thing_facts(self.thing(name), self._knowledge.depth, self._knowledge.book.verbs)

    def _meaning(self, name: str) -> Meaning:
        meanings, scene = self._episode.meanings, self._scene
        if name not in meanings:
            near = [t for t, room in scene.rooms.items() if room == scene.room] + scene.carried
            context = (scene.room, *(t for t in near if scene.kinds[t] != EXIT))[:CONTEXT]
            meanings[name] = lexicon.interpret(name, context, self._knowledge.familiar)
        return meanings[name]
