"""One decision: the rules name goals, the planner finds their next steps, and clingo chooses."""

import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pysym.errors import InputError
from pysym.logic.printer import format_facts
from pysym.logic.terms import Rule, Struct, Term, atom
from pysym.solvers import asp, asp_source, encodings
from pysym.textgames import options
from pysym.textgames.calls import ClauseCall, find_calls
from pysym.textgames.cases import ActionCase
from pysym.textgames.conventions import MOVE
from pysym.textgames.describing import TurnDescription
from pysym.textgames.episode import Playthrough
from pysym.textgames.instructions import is_excepted
from pysym.textgames.options import Option
from pysym.textgames.planning import StepPlanner
from pysym.textgames.predicates import (
    ADVISED,
    AVOID,
    CALLS_FOR,
    CHOOSER,
    ENABLES,
    INFORMS,
    PROGRAMS,
    action_term,
    bridge,
    read_action,
)
from pysym.textgames.rulebook import AS_LEARNED, CALLS, LINKS
from pysym.textgames.scene import OPEN
from pysym.textgames.turns import Action, Verb

# These were set by hand, and checked on the benchmark's games.
WORTH_A_GUESS = 0.25
"""The least chance at which a verb is guessed if it may lose the game."""
SURE = 0.7
"""Where verbs are guessed, advice with a lesser chance waits until the game is explored."""
CERTAIN = 1000
"""The chooser counts chances out of this."""
MAX_REPLANS = 8
"""How many first steps of plans for one goal may prove impossible in one turn."""
SIGNS = ("fits_best", "spells", "names_only", "is_ready")


@lru_cache(maxsize=1 << 12)
def _text(item: Struct | Rule) -> str:
    """Most facts and rules hold from one turn to the next, so each is printed once."""
    return f"{item}\n" if isinstance(item, Rule) else format_facts([item])


class Choice(NamedTuple):
    action: Action
    goal: Action
    why: str
    """One of rule, text, guess, hint and scout."""
    call: ClauseCall | None = None
    """The clause that the goal follows."""


class CommandChooser:
    def __init__(
        self, episode: Playthrough, own_facts: tuple[Struct, ...], dice: random.Random
    ) -> None:
        self.episode, self.scene, self.knowledge = episode, episode.scene, episode.knowledge
        self.book, self._user, self._dice = (
            self.knowledge.book,
            self.knowledge.book.commonsense,
            dice,
        )
        self._turn = TurnDescription(episode, own_facts)
        self.case = self._turn.case
        self._goals = self.knowledge.goals()
        steps = (read_action(rule.head.args[0]) for rule in self.book.rules(topic=LINKS))
        self._steps = {(MOVE, 1), (OPEN, 1), *(step.signature for step in steps)}
        self._is_whole = self._user.is_entangled or any(map(encodings.is_replaced, PROGRAMS))
        """Whether clingo gets the whole program: the short cuts hold for the bundled chooser."""
        self._is_plain = self._user.is_empty and not self._is_whole
        """Whether only learned rules act, so that most verbs and facts can be left out."""
        self.options, self.calls = self._options()
        self._conclusions = self._conclude()
        self.advised, self.scouts = self._concluded(ADVISED), self._concluded(INFORMS)
        self.avoided = set(self._concluded(AVOID))
        self.called = {
            call: self._conclusions[head]
            for call in self.calls
            if (head := atom(CALLS_FOR, call.pending.number, action_term(*call.action)))
            in self._conclusions
        }
        """The calls that a rule bears out, each with the rule."""
        self._ordered = {a for a, rule in self.advised.items() if rule in self._user.rules}
        """What the user's own rules advise. Guesses and past games have no say in it."""
        self.barred = {a for a in self.scene.offers[self.scene.room] if self._is_barred(a)}
        wanted = {*episode.text.notes, *(t for goal in self.advised for t in goal.things[:1])}
        self._impossible = episode.refuted | self.barred | self.avoided
        self._planner = StepPlanner(
            self.book.operators(), self.scene, self._turn.properties, self._impossible, wanted
        )
        self._first_steps: dict[Action, Action | None] = {}
        """For each goal that is not ready but can be reached: the next step, if one is known."""
        self._tried = set(episode.tries)
        self._given_up = episode.stuck | episode.spent | self.barred
        """With those for which no plan is found. A copy, so that `facts` holds after the turn."""
        self._hints: list[ClauseCall] = []
        self._shown: dict[Action, Option] = {}

    def choose(self) -> Choice | None:
        """The best step that any rule or guess calls for. A goal that gets nowhere is given up."""
        episode = self.episode
        self._weigh()
        while True:
            self._given_up |= episode.stuck | episode.spent | self.avoided
            self._hints = list(self._find_hints())
            self._shown = self._contenders()
            choice = self._solve()
            if choice and episode.is_fruitless(choice.goal):
                episode.spent.add(choice.goal)
            if self._given_up >= episode.stuck | episode.spent | self.avoided:
                return None if choice and choice.goal in episode.spent else choice

    def facts(self) -> list[Struct]:
        """The whole instance for the rules and the chooser's encodings."""
        shown = {a: self._shown.get(a, o._replace(chance=None)) for a, o in self.options.items()}
        return [*self._turn.facts(self.options, self.calls), *self._option_facts(shown)]

    def runners_up(self, goal: Action) -> list[Action]:
        """The untried places for the same thing to which a guess gave no greater chance."""
        chance = self.options[goal].chance or 0
        return [
            action
            for action, option in self.options.items()
            if option.chance is not None and option.chance <= chance
            if action.rivals(goal) and action not in self.avoided
        ]

    def is_contested(self, goal: Action) -> bool:
        """Whether rules advise another place for the thing too, and a guess put this first."""
        rivals = (action for action in self.runners_up(goal) if action in self.advised)
        return any(self.options[a].chance != self.options[goal].chance for a in rivals)

    def _options(self) -> tuple[dict[Action, Option], list[ClauseCall]]:
        episode, knowledge = self.episode, self.knowledge
        ruled = {verb for _, verb in self.book.topics if self.book.has_advice(verb)}
        if self._is_plain:
            found = options.possible(episode, {*ruled, *self._goals, *self._steps}, self._goals)
        else:
            found = options.possible(episode, None, {**self._goals, **knowledge.tallies})
        if not (ahead := list(episode.text.pending())):
            return found, []
        named = options.mentioned(episode, ahead)
        ready = {action: option.ready for action, option in named.items()}
        effective = {MOVE, *knowledge.practice.effective()}
        sites = {action: option.room for action, option in named.items()}
        calls = find_calls(ahead, ready, sites, self.scene, knowledge.conventions, effective)
        return found | {call.action: named[call.action] for call in calls}, calls

    def _conclude(self) -> dict[Struct, Rule | None]:
        given = list(self._turn.facts(self.options, self.calls, is_brief=self._is_plain))
        if ("option", 1) in self._user.mentions:
            given += [atom("option", action_term(*action)) for action in self.options]
        conclusions, shown = self.book.conclude(given)
        if shown:
            classes = self._user.classes(self.book.verbs)
            self._turn.mark(fact for fact in {*shown} - {*given} if fact.name in classes)
        return conclusions

    def _concluded(self, aim: str) -> dict[Action, Rule | None]:
        found = (item for item in self._conclusions.items() if item[0].name == aim)
        return {read_action(arg): rule for head, rule in found for arg in head.args}

    def _is_barred(self, action: Action) -> bool:
        """Whether the action would undo a reward, or has failed in this very state."""
        episode, key = self.episode, (self.episode.state, action)
        is_lift = self.knowledge.conventions.lifts(action.verb)
        undoes = is_lift and not episode.credit.settled.isdisjoint(action.things)
        failed_before = key in self.knowledge.failed and action not in self._ordered
        return undoes or failed_before or key in episode.failed

    def _weigh(self) -> None:
        """Give each untried goal its chance of a reward. The user's rules leave no rival a goal."""
        credit, groups = self.episode.credit, dict[Verb, dict[Action, ActionCase]]()
        found = self.options
        untried = [
            action
            for action in found
            if (not self._is_plain or action.signature in self._goals)
            and self.case(action) not in credit.missed
            and not credit.is_paid(action)
        ]
        claimed = {a.things[:1] for a in self._ordered.intersection(untried) - self.avoided}
        for action in untried:
            if action in self._ordered:
                found[action] = found[action]._replace(chance=CERTAIN)
            elif action.things[:1] not in claimed:
                groups.setdefault(action.signature, {})[action] = self.case(action)
        for verb, cases in groups.items():
            analogy = self.knowledge.analogy(verb) if verb in self._goals else None
            chances = analogy.chances(list(cases.values())) if analogy else [0.5] * len(cases)
            is_by_kind = self._goals.get(verb, False) and analogy is not None
            anything = is_by_kind and not self.knowledge.is_risky(verb)
            for action, chance in zip(cases, chances, strict=True):
                room, ready, *_ = found[action]
                guessable = anything or (is_by_kind and chance > WORTH_A_GUESS)
                guessable = guessable and (ready or verb[1] == 2)
                doubtful = anything and chance < SURE
                if anything and analogy and not doubtful:
                    doubtful = analogy.is_outdone(cases[action], SURE)
                odds = round(CERTAIN * chance)
                found[action] = Option(room, ready, odds, guessable, doubtful, anything)

    def _find_hints(self) -> Iterator[ClauseCall]:
        """In each passage, a reading of the first sentence that fits, if no rule comes first."""
        if not self.calls or self.book.rules(["deleted"], CALLS):
            return
        habits, rules = self.knowledge.habits(), self.book.rules(topic=CALLS)
        for _, passage in groupby(self.calls, lambda call: call.pending.passage):
            for _, group in groupby(passage, lambda call: call.pending.clause.sentence):
                sentence = [call for call in group if call.action not in self._given_up]
                ruled = [c for c in sentence if c in self.called and self._is_open(c.action)]
                if ruled:  # only an order that comes earlier in the sentence is still a hint
                    first = ruled[0].pending.number
                    sentence = [c for c in sentence if c.is_order and c.pending.number < first]
                if any(is_excepted(rules, call) for call in sentence):
                    sentence = []
                self._dice.shuffle(sentence)
                likeliest = self.knowledge.instructions.guess(sentence, habits) if sentence else []
                if likeliest and not likeliest[0].is_plain:  # it may only say to have a look
                    looks = (c for c in sentence if c.action in self.scouts and c.fits)
                    likeliest = [*(c for c in looks if not c.action.is_walk), *likeliest]
                if hint := next((call for call in likeliest if self._is_open(call.action)), None):
                    yield hint
                if hint or ruled:
                    break

    def _contenders(self) -> dict[Action, Option]:
        """The options without those that cannot win, to keep the grounding small."""
        wanted = [*self.scouts, *(call.action for call in (*self.called, *self._hints))]
        kept = {
            a for a in wanted if a in self.options and a not in self._tried and self._is_open(a)
        }
        kept |= {*self._concluded(ENABLES), *(call.action for call in self.called)}
        goals, best = dict[Action, Option](), set[object]()
        weighed = [item for item in self.options.items() if item[1].chance is not None]
        for action, option in sorted(weighed, key=lambda item: -(item[1].chance or 0)):
            is_advised = action in self.advised
            # Of the goals that need the same thing in the same room, only the best can win.
            key = action.things[:1], option.room, option.ready, is_advised, option.doubtful
            may_win = key not in best and (is_advised or option.guessable)
            if (self._is_whole or may_win) and self._is_open(action):
                goals[action] = option
                if option.ready or not is_advised:
                    best.add(key)
        for call in (*self.called, *self._hints):
            self._is_open(call.action)
            kept.add(call.action)
        kept.update(filter(None, self._first_steps.values()))
        return {
            action: goals.get(action, option._replace(chance=None))
            for action, option in self.options.items()
            if action in goals
            or action in kept
            or action.signature in self._steps
            or self._is_whole
        }

    def _is_open(self, goal: Action) -> bool:
        """Whether the goal is ready or may become so. Its next step is then among the options."""
        if goal in self._given_up:
            return False
        if self.options[goal].ready or goal in self._first_steps:
            return True
        for _ in range(MAX_REPLANS):
            if (plan := self._planner.plan(goal)) is None:
                break
            step = plan[0] if plan else None
            if step and not self._admit(step):
                self._impossible.add(step)
                self.episode.refuted.add(step)
                continue
            self._first_steps[goal] = step
            return True
        self._given_up.add(goal)
        return False

    def _admit(self, step: Action) -> bool:
        """Make a planned step an option, unless it is plainly not possible."""
        scene = self.scene
        lying = [scene.rooms[thing] for thing in step.things if thing in scene.rooms]
        room = lying[-1] if lying else scene.room
        if room == scene.room and not (step in scene.offers[room] and scene.is_ready(step)):
            return False
        self.options[step] = self.options.get(step, Option(room, True))._replace(
            room=room, ready=True
        )
        return True

    def _solve(self) -> Choice | None:
        actions = dict[Term, Action](enumerate(self._shown))
        chosen, asked = list[Choice](), set[tuple[Term, Action]]()
        for shown in self._answer_set():
            named = [actions[arg] for arg in shown.args[:2] if arg in actions]
            if shown.name == "stuck":
                self.episode.stuck.update(named)
            elif shown.name == "avoided":
                self.avoided.update(named)
            elif shown.signature == ("is_asked", 2) and shown.args[1] in actions:
                asked.add((shown.args[0], actions[shown.args[1]]))
            elif shown.signature == ("choose", 3):
                if chosen or len(named) < 2 or named[0] not in self.scene.offers[self.scene.room]:
                    raise InputError(f"{CHOOSER}.lp must choose one admissible action, not {shown}")
                chosen.append(Choice(named[0], named[1], str(shown.args[2])))
        if not chosen:
            return None
        calls = [call for call in self.calls if (call.pending.number, call.action) in asked]
        own = (call for call in (*calls, *self._hints) if call.action == chosen[0].goal)
        return chosen[0]._replace(call=next(own, None))

    def _answer_set(self) -> list[Struct]:
        if not self._is_whole:
            own: list[Rule | Struct] = [*self.book.rules(AS_LEARNED, LINKS), *self._conclusions]
            own += [*self.scene.map_facts(), *self._option_facts(self._shown)]
            needed = PROGRAMS if self.calls or self.episode.joined else PROGRAMS[:1]
            return asp.consequences("".join([*map(encodings.encoding, needed), *map(_text, own)]))
        sources = [*self._user.programs(), *self._user.sources]
        own = [*self.book.rules(AS_LEARNED), *map(bridge, self.knowledge.tallies), *self.facts()]
        return asp_source.consequences(sources, "".join(map(_text, own)))

    def _option_facts(self, shown: dict[Action, Option]) -> Iterator[Struct]:
        numbers = {action: number for number, action in enumerate(shown)}
        for action, option in shown.items():
            number = numbers[action]
            yield atom("action", number, action_term(*action))
            yield atom("site", number, option.room)
            flags = {
                "ready": option.ready,
                "guessable": option.guessable,
                "doubtful": option.doubtful,
                "barred": action in self.barred,
                "tried": action in self._tried or action in self._given_up,
            }
            yield from (atom(name, number) for name, holds in flags.items() if holds)
            if option.chance is not None:
                yield atom("likeness", number, option.chance)
            place = action.things[1:]
            if place and option.chance is not None and option.harmless:
                yield atom("tries_place", number, action.things[0])
            if place and not option.ready and Action(OPEN, place) in shown:
                yield atom("shut", number, *place)
            if step := self._first_steps.get(action):
                yield atom(ENABLES, action_term(*step), action_term(*action))
        for call in (each for each in self.calls if each.action in numbers):
            clause, number = call.pending.number, numbers[call.action]
            yield atom("clause_of", clause, call.pending.passage.first)
            if parent := call.pending.passage.parent:
                yield atom("answers", call.pending.passage.first, parent.first)
            yield atom("promise", clause, number, sum(map(call.has, SIGNS)))
            if call in self._hints:
                yield atom("hinted", clause, number)
            if call.action in self._given_up:
                yield atom("given_up", number)
        placed = dict.fromkeys(pair.args[0] for pair in self.episode.joined)
        yield from (atom("not_met", name) for name in placed if name not in self.scene.kinds)
