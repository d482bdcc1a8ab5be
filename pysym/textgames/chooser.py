"""One decision: describe the scene and its options as facts, and let clingo choose."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from pysym.errors import InputError
from pysym.logic.printer import format_facts
from pysym.logic.terms import Rule, Struct, Term, atom
from pysym.solvers import asp, asp_source, encodings
from pysym.textgames import lexicon
from pysym.textgames.cases import ActionCase, Thing, Trait, relations, word_trait
from pysym.textgames.episode import Playthrough
from pysym.textgames.knowledge import Knowledge
from pysym.textgames.lexicon import Meaning
from pysym.textgames.predicates import (
    ADVISED,
    AVOID,
    CHOOSER,
    ENABLES,
    INFORMS,
    action_term,
    bridge,
    is_free,
    read_action,
    thing_facts,
)
from pysym.textgames.rulebook import AS_LEARNED, LINKS
from pysym.textgames.scene import EXIT, FIXTURE, PORTABLE
from pysym.textgames.turns import MOVE, OPEN, TAKE, Action, Verb

MAX_IMAGINED = 2000
"""The most actions of one verb that are considered before they are admissible."""
# These were set by hand, and checked on the benchmark's games.
MAX_REPEATS = 3
"""How often a step that is not a failure, such as a walk, may be taken from the same state."""
WORTH_A_GUESS = 0.25
"""The least chance at which a verb is guessed if it may lose the game, or its rules suffice."""
SURE = 0.7
"""Where verbs are guessed, advice with a lesser chance waits until the game is explored."""
CERTAIN = 1000
"""The chooser counts chances out of this."""
CONTEXT = 30
"""How many of the things around a word help to choose its sense."""


@lru_cache(maxsize=1 << 12)
def _text(item: Struct | Rule) -> str:
    """Most facts and rules hold from one turn to the next, so each is printed once."""
    return f"{item}\n" if isinstance(item, Rule) else format_facts([item])


class Choice(NamedTuple):
    action: Action
    goal: Action
    why: str
    """One of rule, guess and scout."""


class Option(NamedTuple):
    room: str
    ready: bool
    chance: int | None = None
    """For an untried goal: its chances in 1000 of a reward, by analogy."""
    guessable: bool = False
    doubtful: bool = False


class CommandChooser:
    """One turn, as the rules see it."""

    def __init__(
        self, episode: Playthrough, knowledge: Knowledge, state: str, own_facts: tuple[Struct, ...]
    ) -> None:
        self._own_facts = own_facts
        self.episode, self.scene, self.knowledge = episode, episode.scene, knowledge
        self.state, self.book, self._user = state, knowledge.book, knowledge.book.commonsense
        self._things: dict[str, Thing] = {}
        self._cases: dict[Action, ActionCase] = {}
        self._goals, self._tried = knowledge.goals(), set(episode.tries)
        steps = (read_action(rule.head.args[0]) for rule in self.book.rules(topic=LINKS))
        self._steps = {(MOVE, 1), (OPEN, 1), *(step.signature for step in steps)}
        self._is_whole = self._user.is_entangled or encodings.is_replaced(CHOOSER)
        """Whether clingo gets the whole program: the short cuts hold for the bundled chooser."""
        self._is_plain = self._user.is_empty and not self._is_whole
        """Whether only learned rules act, so that most verbs and facts can be left out."""
        self.options = self._possible()
        given = list(self._turn_facts(brief=self._is_plain))
        if ("option", 1) in self._user.mentions:
            given += [atom("option", action_term(*action)) for action in self.options]
        self._conclusions, shown = self.book.conclude(given)
        if shown:
            self._add_derived_traits({*shown} - {*given})
        self.advised, self.scouts = self._concluded(ADVISED), self._concluded(INFORMS)
        self.avoided = set(self._concluded(AVOID))
        self._ordered = {a for a, rule in self.advised.items() if rule in self._user.rules}
        """What the user's own rules advise. The analogy and past games have no say in it."""
        self.barred = {a for a in self.scene.offers[self.scene.room] if self._is_barred(a)}

    def choose(self) -> Choice | None:
        """The best step that any rule or guess calls for."""
        self._weigh()
        options = self.options if self._is_whole else self._contenders()
        actions, choice = dict[Term, Action](enumerate(options)), None
        for shown in self._solve(options):
            named = [actions[arg] for arg in shown.args[:2] if arg in actions]
            if shown.name == "stuck":
                self.episode.stuck.update(named)
            elif shown.name == "avoided":
                self.avoided.update(named)
            elif shown.signature == ("choose", 3):
                if choice or len(named) < 2 or named[0] not in self.scene.offers[self.scene.room]:
                    raise InputError(f"{CHOOSER}.lp must choose one admissible action, not {shown}")
                choice = Choice(named[0], named[1], str(shown.args[2]))
        stuck = self.episode.stuck.intersection(a for a in options if options[a].chance is not None)
        if stuck and not choice:  # their runners-up were left out
            self.options = self._possible()
            return self.choose()
        return choice

    def facts(self) -> list[Struct]:
        """The whole instance for the rules and `choose_command.lp`."""
        return [*self._turn_facts(), *self._option_facts(self.options)]

    def is_contested(self, goal: Action) -> bool:
        """Whether rules advise another place for the thing too, and the analogy put this first."""
        chance = self.options[goal].chance or 0
        rivals = (a for a in self.advised if a in self.options and a.rivals(goal))
        others = (self.options[a].chance for a in rivals if a not in self.avoided)
        return any(other is not None and other < chance for other in others)

    def case(self, action: Action) -> ActionCase:
        """The action with the traits of its things."""
        if action not in self._cases:
            names, things = action.things, tuple(map(self._thing, action.things))
            found_there = len(names) == 2 and self.scene.found_at.get(names[0]) == names[1]
            self._cases[action] = ActionCase(action.verb, things, found_there)
        return self._cases[action]

    def _solve(self, options: dict[Action, Option]) -> list[Struct]:
        if not self._is_whole:
            own: list[Rule | Struct] = [*self.book.rules(AS_LEARNED, LINKS), *self._conclusions]
            own += [*self.scene.map_facts(), *self._option_facts(options)]
            return asp.consequences(encodings.encoding(CHOOSER) + "".join(map(_text, own)))
        sources, chooser = self._user.sources, encodings.source(CHOOSER)
        if not self._user.has_chooser:
            sources = [chooser, *sources]
        elif encodings.is_replaced(CHOOSER) and chooser.text.strip() not in self._user.background:
            raise InputError(f"{chooser.name} cannot be used: the model holds its own chooser")
        own = [*self.book.rules(AS_LEARNED), *map(bridge, self.knowledge.tallies), *self.facts()]
        return asp_source.consequences(sources, "".join(map(_text, own)))

    def _concluded(self, aim: str) -> dict[Action, Rule | None]:
        found = (item for item in self._conclusions.items() if item[0].name == aim)
        return {read_action(arg): rule for head, rule in found for arg in head.args}

    def _turn_facts(self, brief: bool = False) -> Iterator[Struct]:
        yield from self._own_facts
        names = dict.fromkeys(thing for action in self.options for thing in action.things)
        if not brief:
            yield from self.scene.map_facts()
            yield from self.scene.place_facts()
            names = dict.fromkeys([*self.scene.kinds, *names])
        for name in names:
            yield from thing_facts(self._thing(name), self.knowledge.depth, self.book.verbs)
        for action in (each for each in self.options if len(each.things) == 2):
            for relation in relations(self.case(action), self.knowledge.depth):
                yield atom(relation.value, *action.things)

    def _option_facts(self, options: dict[Action, Option]) -> Iterator[Struct]:
        for number, (action, option) in enumerate(options.items()):
            yield atom("action", number, action_term(*action))
            yield atom("site", number, option.room)
            flags = {
                "ready": option.ready,
                "guessable": option.guessable,
                "doubtful": option.doubtful,
                "barred": action in self.barred,
                "tried": action in self._tried,
            }
            yield from (atom(name, number) for name, holds in flags.items() if holds)
            if option.chance is not None:
                yield atom("likeness", number, option.chance)
            place = action.things[1:]
            if place and not option.ready and Action(OPEN, place) in options:
                yield atom("shut", number, *place)

    def _is_barred(self, action: Action) -> bool:
        """Whether the action would undo a reward, or has failed in this very state."""
        episode, key = self.episode, (self.state, action)
        undoes = action.verb == TAKE and not episode.settled.isdisjoint(action.things)
        failed_before = key in self.knowledge.failed and action not in self._ordered
        failed = failed_before or key in episode.failed
        return undoes or failed or episode.repeats[key] >= MAX_REPEATS

    def _thing(self, name: str) -> Thing:
        if name not in self._things:
            scene, kind = self.scene, self.scene.kinds.get(name, FIXTURE)
            marks = [Trait("kind", kind), *map(word_trait, scene.adjectives.get(name, ()))]
            marks += [Trait(*note) for note in scene.notes.get(name, ())]
            if kind == EXIT and name not in scene.leads:
                marks.append(Trait("state", "unexplored"))
            meaning = Meaning("", (), ()) if kind == EXIT else self._meaning(name)
            self._things[name] = Thing(name, meaning, tuple(marks))
        return self._things[name]

    def _meaning(self, name: str) -> Meaning:
        meanings, scene = self.episode.meanings, self.scene
        if name not in meanings:
            near = [t for t, room in scene.rooms.items() if room == scene.room] + scene.carried
            context = (scene.room, *(t for t in near if scene.kinds[t] != EXIT))[:CONTEXT]
            meanings[name] = lexicon.interpret(name, context, self.knowledge.familiar)
        return meanings[name]

    def _add_derived_traits(self, derived: set[Struct]) -> None:
        """Whatever the user's program says of a thing is a trait that rules may learn to use."""
        classes = self._user.classes(self.book.verbs)
        for name, args in sorted(derived, key=repr):
            thing = self._things.get(str(args[0])) if len(args) == 1 else None
            if thing and name in classes and is_free(name):
                word = name.replace("_", " ")
                trait = Trait("adjective" if lexicon.is_adjective(word) else "class", word)
                self._things[thing.name] = thing._replace(marks=(*thing.marks, trait))
                self._cases.clear()

    def _possible(self) -> dict[Action, Option]:
        """The actions that are admissible somewhere, and those that might become so."""
        scene, knowledge = self.scene, self.knowledge
        ruled = (topic[1] for topic in self.book.topics if self.book.rules(topic=topic))
        verbs = {*self._goals, *self._steps, *ruled}
        options: dict[Action, Option] = {}
        for room in dict.fromkeys([scene.room, *scene.offers]):
            for action in scene.offers[room]:
                if (not self._is_plain or action.signature in verbs) and (
                    room == scene.room or all(scene.rooms.get(t) == room for t in action.things)
                ):
                    options.setdefault(action, Option(room, True))
        for action in self._imagined():
            fixed = [scene.rooms[t] for t in action.things if scene.kinds[t] != PORTABLE]
            options.setdefault(action, Option((fixed or [scene.room])[0], False))
        for action, room in knowledge.sites.items():
            if room in scene.offers:
                options.setdefault(action, Option(room, False))
        for way, room in scene.rooms.items():
            if scene.kinds[way] == EXIT:
                options.setdefault(Action(MOVE, (way,)), Option(room, False))
        return options

    def _imagined(self) -> Iterator[Action]:
        scene, knowledge = self.scene, self.knowledge
        present = [t for t in (*scene.carried, *scene.rooms) if t not in self.episode.settled]
        verbs = self._goals if self._is_plain else {**self._goals, **knowledge.tallies}
        for verb in verbs:
            if verb[1] == 2:
                slots = [
                    [t for t in present if knowledge.fits(verb, slot, t, scene.kinds[t])]
                    for slot in range(2)
                ]
                pairs = islice(product(*slots), MAX_IMAGINED)
                yield from (Action(verb[0], pair) for pair in pairs if pair[0] != pair[1])

    def _weigh(self) -> None:
        """Give each untried goal its chance of a reward. The user's rules leave no rival a goal."""
        episode, groups = self.episode, dict[Verb, dict[Action, ActionCase]]()
        options = self.options
        untried = [
            action
            for action in options
            if (not self._is_plain or action.signature in self._goals)
            and self.case(action) not in episode.missed
            and not (action in episode.stuck or episode.is_paid(action))
        ]
        claimed = {a.things[:1] for a in self._ordered.intersection(untried) - self.avoided}
        for action in untried:
            if action in self._ordered:
                options[action] = options[action]._replace(chance=CERTAIN)
            elif action.things[:1] not in claimed:
                groups.setdefault(action.signature, {})[action] = self.case(action)
        for verb, cases in groups.items():
            analogy = self.knowledge.analogy(verb) if verb in self._goals else None
            chances = analogy.chances(list(cases.values())) if analogy else [0.5] * len(cases)
            anything = self._goals.get(verb, False) and not self.knowledge.is_risky(verb)
            for action, chance in zip(cases, chances, strict=True):
                room, ready, *_ = options[action]
                guessable = analogy is not None and (anything or chance > WORTH_A_GUESS)
                doubtful = anything and chance < SURE
                options[action] = Option(room, ready, round(CERTAIN * chance), guessable, doubtful)

    def _contenders(self) -> dict[Action, Option]:
        """The options without those that cannot win, to keep the grounding small."""
        kept, best = {*self.scouts, *self._concluded(ENABLES)}, dict[object, tuple[int, Action]]()
        for action, (room, ready, chance, guessable, doubtful) in self.options.items():
            advised = action in self.advised
            if action.signature in self._steps:
                kept.add(action)
            elif chance is not None and (advised or guessable) and action not in self.avoided:
                # Of the goals that need the same thing in the same room, only the best can win.
                key = action.things[:1], room, ready, advised, doubtful
                if action in self.barred or (advised and not ready):
                    kept.add(action)
                elif key not in best or chance > best[key][0]:
                    best[key] = chance, action
        kept.update(action for _, action in best.values())
        return {action: option for action, option in self.options.items() if action in kept}
