"""One decision: describe the scene and its options as facts, and let clingo choose."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct, atom
from pysym.solvers import asp, asp_source
from pysym.textgames import lexicon
from pysym.textgames.cases import Case, Thing, Trait, relations, traits, word_trait
from pysym.textgames.episode import Episode
from pysym.textgames.knowledge import Knowledge, Signature
from pysym.textgames.lexicon import Meaning
from pysym.textgames.program import Writer, action_term, bridge, chooser_code
from pysym.textgames.reading import MOVE, OPEN, TAKE, Action
from pysym.textgames.scene import EXIT, FIXTURE, PORTABLE

MAX_IMAGINED = 2000
"""The most actions of one verb that are considered before they are admissible."""
MAX_REPEATS = 3
"""How often a step that is not a failure, such as a walk, may be taken from the same state."""
WORTH_A_GUESS = 0.25
"""The least chance at which a verb is guessed if it may lose the game, or its rules suffice."""
SURE = 0.7
CONTEXT = 30
"""How many of the things around a word help to choose its sense."""


@lru_cache(maxsize=1 << 12)
def _fact_text(fact: Struct) -> str:
    return format_facts([fact])  # most facts hold from one turn to the next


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


class Situation:
    """One turn, as the rules see it."""

    def __init__(self, episode: Episode, knowledge: Knowledge, state: str, background: str) -> None:
        self.episode, self.scene, self.knowledge = episode, episode.scene, knowledge
        self.state, self.background = state, background
        self.writer = Writer.beside(knowledge.tallies)
        self.avoided: set[Action] = set()
        self._things: dict[str, Thing] = {}
        self._cases: dict[Action, Case] = {}
        self._goals = knowledge.goals()
        self._tried = set(episode.tries)
        self.barred = {a for a in self.scene.offers[self.scene.room] if self._is_barred(a)}
        if background:
            self._add_derived_traits()
        self.options = self._weigh(self._possible())

    def choose(self) -> Choice | None:
        """The best step that any rule or guess calls for."""
        options = self.options if self.background else self._contenders()
        facts = self.facts(options, brief=not self.background)
        # Parsing is most of a decision's time, so verbs that are not in play are left out.
        verbs = self.knowledge.tallies if self.background else {a.signature: 0 for a in options}
        rules = [self.writer.verb_program(verb, self.knowledge) for verb in verbs]
        program = "\n".join([chooser_code(), *map(bridge, verbs), *rules, ""])
        actions, choice = list(options), None
        for name, args in self._solve(program + "".join(map(_fact_text, facts))):
            if name in ("choose", "stuck", "avoided"):
                named = [actions[arg] for arg in args if isinstance(arg, int)]
                if name == "choose":
                    choice = Choice(named[0], named[1], str(args[2]))
                else:
                    (self.episode.stuck if name == "stuck" else self.avoided).update(named)
        stuck = self.episode.stuck.intersection(a for a in options if options[a].chance is not None)
        if stuck and not choice:  # their runners-up were left out
            self.options |= {action: Option(*options[action][:2]) for action in stuck}
            return self.choose()
        return choice

    def facts(self, options: dict[Action, Option], brief: bool = False) -> Iterator[Struct]:
        """The instance for `choose_command.lp`; if `brief`, only what the learned rules read."""
        names = dict.fromkeys(thing for action in options for thing in action.things)
        yield from self.scene.map_facts()
        wanted = self.knowledge.mentioned() if brief else None
        if brief:
            yield from self._descriptions(names, wanted)
        else:
            yield from self.scene.place_facts()
            yield from self._descriptions({**self.scene.kinds, **names})
        for number, (action, option) in enumerate(options.items()):
            yield atom("action", number, action_term(*action))
            yield atom("site", number, option.room)
            if option.ready:
                yield atom("ready", number)
            if action in self.barred:
                yield atom("barred", number)
            if action in self._tried:
                yield atom("tried", number)
            if option.chance is not None:
                yield atom("likeness", number, option.chance)
            if option.guessable:
                yield atom("guessable", number)
            if (
                not option.ready
                and action.things[1:]
                and Action(OPEN, action.things[1:]) in options
            ):
                yield atom("shut", number, action.things[1])
            if option.doubtful:
                yield atom("doubtful", number)
            for relation in relations(self.case(action), self.knowledge.depth):
                if wanted is None or relation in wanted:
                    yield atom(relation.value, *action.things)

    def case(self, action: Action) -> Case:
        if action not in self._cases:
            things = action.things
            found_there = len(things) == 2 and self.scene.found_at.get(things[0]) == things[1]
            self._cases[action] = Case(action.verb, tuple(map(self._thing, things)), found_there)
        return self._cases[action]

    def _solve(self, program: str) -> list[Struct]:
        if not self.background:
            return asp.consequences(program)
        return asp_source.consequences([asp_source.Source("background", self.background)], program)

    def _is_barred(self, action: Action) -> bool:
        """Whether the action would undo a reward, or has failed in this very state."""
        episode, key = self.episode, (self.state, action)
        undoes = action.verb == TAKE and not episode.settled.isdisjoint(action.things)
        failed = key in episode.failed or key in self.knowledge.failed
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

    def _descriptions(
        self, names: Iterable[str], wanted: set[Trait] | None = None
    ) -> Iterator[Struct]:
        for name in names:
            yield atom("thing", name)
            for trait in traits(self._thing(name), self.knowledge.depth):
                if wanted is None or trait in wanted:
                    yield self.writer.trait(trait, name)

    def _add_derived_traits(self) -> None:
        """Whatever the user's background says of a thing is a trait that rules may learn to use."""
        given = list(self.facts({}))
        for fact in sorted({*self._solve("".join(map(_fact_text, given)))} - {*given}, key=repr):
            thing = self._things.get(str(fact.args[0])) if len(fact.args) == 1 else None
            if thing and (trait := self.writer.read_trait(fact.name)):
                self._things[thing.name] = thing._replace(marks=(*thing.marks, trait))

    def _possible(self) -> dict[Action, Option]:
        """The actions that are admissible somewhere, and those that might become so."""
        scene, knowledge = self.scene, self.knowledge
        verbs = {*self._goals, *(link.step for link in knowledge.links), (MOVE, 1), (OPEN, 1)}
        verbs.update(verb for verb, laws in knowledge.scouting.items() if laws)
        options: dict[Action, Option] = {}
        for room in dict.fromkeys([scene.room, *scene.offers]):
            for action in scene.offers[room]:
                if (self.background or action.signature in verbs) and (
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
        for verb in knowledge.tallies if self.background else self._goals:
            if verb[1] == 2:
                slots = [
                    [t for t in present if knowledge.fits(verb, slot, t, scene.kinds[t])]
                    for slot in range(2)
                ]
                pairs = islice(product(*slots), MAX_IMAGINED)
                yield from (Action(verb[0], pair) for pair in pairs if pair[0] != pair[1])

    def _weigh(self, options: dict[Action, Option]) -> dict[Action, Option]:
        """Give each untried goal its chance of a reward."""
        episode, groups = self.episode, dict[Signature, dict[Action, Case]]()
        for action in options:
            if self.background or action.signature in self._goals:
                case = self.case(action)
                if not (
                    case in episode.missed or action in episode.stuck or episode.is_paid(action)
                ):
                    groups.setdefault(case.signature, {})[action] = case
        for verb, cases in groups.items():
            analogy = self.knowledge.analogy(verb) if verb in self._goals else None
            chances = analogy.chances(list(cases.values())) if analogy else [0.5] * len(cases)
            anything = self._goals.get(verb, False) and not self.knowledge.is_risky(verb)
            for action, chance in zip(cases, chances, strict=True):
                room, ready, *_ = options[action]
                guessable = anything or (analogy is not None and chance > WORTH_A_GUESS)
                doubtful = anything and chance < SURE
                options[action] = Option(room, ready, round(1000 * chance), guessable, doubtful)
        return options

    def _contenders(self) -> dict[Action, Option]:
        """The options without those that cannot win, to keep the grounding small."""
        knowledge = self.knowledge
        steps = {*(link.step for link in knowledge.links), (MOVE, 1), (OPEN, 1)}
        kept, best = set[Action](), dict[object, tuple[int, Action]]()
        for action, (room, ready, chance, guessable, doubtful) in self.options.items():
            case = self.case(action)
            advised = chance is not None and knowledge.advice(case) is not None
            if action.signature in steps or knowledge.advice(case, scouting=True):
                kept.add(action)
            elif chance is not None and (advised or guessable):
                # Of the goals that need the same thing in the same room, only the best can win.
                key = action.things[:1], room, ready, advised, doubtful
                if action in self.barred or (advised and not ready):
                    kept.add(action)
                elif key not in best or chance > best[key][0]:
                    best[key] = chance, action
        kept.update(action for _, action in best.values())
        return {action: option for action, option in self.options.items() if action in kept}
