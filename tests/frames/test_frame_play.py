"""Goals, skills and plans: what the agent learns from a win, and what an edit does to it."""

import re
from itertools import islice

import numpy as np
import pytest

import pysym
from pysym import InputError
from pysym.bench.explorer import explorer
from pysym.envs.arc import PLAYING, Observation, open_game
from pysym.frames.agent import CuriousAgent
from pysym.frames.play.aims import Aims
from pysym.frames.play.conditions import FORMS, FirstFrame
from pysym.frames.play.goals import LevelGoals, holding
from pysym.frames.play.graph import EXHAUSTED
from pysym.frames.play.patches import Tiling
from pysym.frames.play.skills import BEGINNING, lifted, read_skill, sequels
from pysym.frames.play.trust import TRUSTED, Trust
from pysym.frames.runs import play
from pysym.solvers.encodings import bundled

COLOURS = {"#": 2, "@": 9, "a": 11, "b": 8, "x": 10, "o": 12}
WAYS = {1: (0, -1), 2: (0, 1), 3: (-1, 0), 4: (1, 0)}
FIRST = "####### #.....# #.@...# #.....# #..b.x# #a....# #######"
SECOND = "########### #a.......b# #.........# #....@....# #.#######.# #..x......# ###########"


class Rooms:
    """Levels in which `@` walks to `x`, over whatever else lies about."""

    def __init__(self, *plans):
        self.plans, self.level, self.trodden = plans, 0, []
        self._begin()

    def _begin(self):
        rows = self.plans[min(self.level, len(self.plans) - 1)].split()
        self.marks = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
        (self.at,) = [cell for cell, mark in self.marks.items() if mark == "@"]
        self.marks[self.at] = "."

    def _frame(self):
        frame = np.full((48, 48), 5)
        for (x, y), mark in (self.marks | {self.at: "@"}).items():
            frame[2 + 4 * y : 6 + 4 * y, 2 + 4 * x : 6 + 4 * x] = COLOURS.get(mark, 5)
        return frame

    @property
    def observation(self):
        return Observation(self._frame(), (1, 2, 3, 4), self.level, self.level // len(self.plans))

    def _move(self, way):
        """Whether the level is then complete."""
        to = tuple(np.add(self.at, way).tolist())
        if self.marks[to] != "#":
            self.at = to
            self.trodden.append(self.marks[to])
        return self.marks[self.at] == "x"

    def step(self, action):
        if not action[0]:
            self._begin()
            return self.observation
        if not self._move(WAYS[action[0]]):
            return self.observation
        won, self.level = self._frame(), self.level + 1
        self._begin()
        return self.observation._replace(winning_frame=won)


class Crates(Rooms):
    """Here `@` pushes `o` onto `x`."""

    def _move(self, way):
        to, beyond = (tuple(np.add(self.at, np.multiply(way, n)).tolist()) for n in (1, 2))
        is_won = self.marks[to] == "o" and self.marks[beyond] == "x"
        if self.marks[to] == "o" and self.marks[beyond] != "#":
            self.marks[to], self.marks[beyond] = ".", "o"
        if self.marks[to] not in "#o":
            self.at = to
        return is_won


def run(agent, game, steps=200):
    agent.reset()
    return [step.action[0] for step, _ in islice(play(agent, game), steps)]


def without(theory, *heads):
    kept = [each.rule for each in theory.rules if each.rule.head.name not in heads]
    return "".join(f"{rule}\n" for rule in kept)


def first_thing(agent, text):
    run(agent.adopt(text), game := Rooms(SECOND), 30)
    return next(mark for mark in game.trodden if mark != ".")


@pytest.fixture(scope="module")
def theory():
    run(agent := CuriousAgent(), game := Rooms(FIRST, "###### #x#..# #...@# ######"))
    assert game.level == 2
    return agent.theory


def blocks(rng):
    frame = np.zeros((40, 40), np.int16)
    for colour in rng.integers(1, 4, 5):
        x, y, side = *rng.integers(0, 6, 2) * 6 + 2, rng.choice([2, 4])
        frame[y : y + side, x : x + side] = colour
    return frame


def test_a_distance_is_zero_just_where_clingo_says_that_the_condition_holds():
    rng, forms = np.random.default_rng(0), set()
    for trial in range(40):
        layout, other = FirstFrame(start := blocks(rng)), blocks(rng)
        frame = np.where(other > 0, other, start) if rng.random() < 0.7 else start * 2 % 4
        if not trial % 4:
            frame = np.maximum(start, np.roll(start, 1, axis=1))
        elif not trial % 5:
            frame[2:36, 2:36] = np.where(start[2:36, 2:36] == 1, 0, start[2:36, 2:36])
            frame[frame == 1] = 0
            frame[37, 20] = 1
        elif trial == 1:
            start[2:6, 2:6], start[3, 3] = 1, 2
            layout, frame = FirstFrame(start), start.copy()
            frame[31:, 31:] = np.pad(start[2:6, 2:6], ((2, 3), (2, 3)))
        distances = layout.see(frame).distances
        met = {fact for fact, far in zip(layout.conditions(), distances, strict=True) if not far}
        assert met == holding(layout, frame)
        forms |= {fact[0] for fact in met}
    assert forms == set(FORMS)


def test_a_goal_says_every_where_some_was_not_enough():
    def frame(*columns):
        picture = np.zeros((40, 40), np.int16)
        picture[20:24, 10:14] = picture[20:24, 26:30] = 3
        for x, y in columns:
            picture[y : y + 2, x : x + 2] = 7
        return picture

    layout, goals = FirstFrame(frame((11, 5), (27, 5))), LevelGoals()
    others = [frame((11, 21), (27, 5)), frame((11, 21), (27, 17)), frame((11, 17), (27, 17))]
    won = holding(layout, frame((11, 21), (27, 21)))
    goals.induce(won, [holding(layout, each) for each in others], {})
    assert (("each_has", 7, "on", 3),) in goals.known
    assert not any(fact[0] == "some" for goal in goals.known for fact in goal)
    goals.induce({("none", 7)}, [set()], {})
    assert list(goals.known) == [(("none", 7),)]


def test_before_any_win_the_cheapest_guess_weighs_most(tmp_path):
    def best():
        aims = Aims((game := Rooms(FIRST)).observation.frame.astype(np.int16), LevelGoals())
        aims.measure(game.step((4, -1, -1)).frame.astype(np.int16))
        return aims.conditions[aims.live[aims.weights.argmax()]]

    assert best()[0] != "some"
    text = bundled("frames_goal").text.replace("condition(some,60)", "condition(some,1)")
    (tmp_path / "frames_goal.lp").write_text(text)
    with pysym.encodings(tmp_path):
        assert best()[0] == "some"


def test_the_goal_is_saved_and_planned_for_in_a_new_layout(theory, tmp_path):
    assert "goal :- holds(each_has(9,on,10))." in str(theory)
    theory.save(tmp_path / "agent.json")
    agent = CuriousAgent.load(tmp_path / "agent.json")
    assert agent.theory.rules == theory.rules and not agent.knowledge.given
    agent.adopt(without(theory, "completes", "skill"))
    assert len(run(agent, Rooms(SECOND))) <= 16


@pytest.mark.parametrize("mark", "ab")
@pytest.mark.parametrize(
    "rule", ["goal :- holds(some(9,on,{})).", "skill(complete,(meets(9,{}),meets(9,10)))."]
)
def test_an_edited_goal_or_lifted_skill_says_where_it_goes_first(theory, rule, mark):
    text = without(theory, "completes", "skill", "goal") + rule.format(COLOURS[mark])
    assert first_thing(agent := CuriousAgent.from_theory(theory), text) == mark
    assert rule.format(COLOURS[mark]) in str(agent.theory)


def test_an_edited_law_changes_the_way_that_it_takes(theory):
    def bumps(text):
        agent, game = CuriousAgent.from_theory(theory).adopt(text), Rooms(SECOND)
        return len(run(agent, game, 12)) - len(game.trodden)

    text = without(theory, "skill")
    through_walls = "law(0,E,follow(heading,1,1)) :- sprite(E), headed(E).\n"
    assert bumps(text) < bumps(through_walls + text)


def test_a_goal_of_a_users_encoding_is_pursued(theory, tmp_path):
    mine = "holds(far) :- mover(P,9), patch(P,9,L,T,_,_), L > 36, T < 8. condition(far,900)."
    (tmp_path / "frames_goal.lp").write_text(bundled("frames_goal").text + mine)
    text = without(theory, "completes", "skill", "goal") + "goal :- holds(far)."
    with pysym.encodings(tmp_path):
        agent, game = CuriousAgent.from_theory(theory).adopt(text), Rooms(SECOND)
        way = [game.at for _ in islice(play(agent, game), 10) if agent.goal == ("goal",)]
    assert way[-1] == (9, 1)


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("goal :- holds(nonne(3)).", "did you mean none"),
        ("goal :- holds(some(9,under,3)).", "some(9,under,3)"),
        ("goal :- not holds(none(3)).", "not holds(none(3))"),
        ("goal.", "needs a condition"),
        ("skill(complete,(jump(3),)).", "jump(3)"),
    ],
)
def test_what_cannot_be_pursued_is_refused(rule, named):
    with pytest.raises(InputError, match=re.escape(named)):
        CuriousAgent().adopt(rule)


def test_a_lifted_skill_leaves_out_travel_and_repeats():
    key, door = ("meets", 9, 11), ("press", 5)
    skill = lifted([(), key, (), key, door, ()])
    assert skill.steps == (key, door) and read_skill(skill.rule().rule) == skill
    assert sequels([skill]) == {BEGINNING: {key}, key: {key, door}, door: {door}}


def test_trust_follows_the_recent_misses_of_a_kind():
    trust, still, changed = Trust(), np.zeros((2, 2)), np.eye(2)
    press, click, other_look = np.array([[1, 2, 3], [4, 5, 6], [4, 7, 8]])
    for _ in range(5):
        trust.note(press, still, changed, changed)
        trust.note(click, still, still, changed)
    assert trust.of(click) < trust.of(other_look) < TRUSTED < trust.of(press)
    for _ in range(10):
        trust.note(click, still, changed, changed)
    assert trust.of(click) > TRUSTED


def test_laws_and_a_goal_solve_a_room_that_exploration_does_not():
    small = "######## #......# #@o...x# #......# ########"
    rows = ["#@.......#", "#........#", "#..o.....#", *["#........#"] * 3, "#......x.#"]
    large = " ".join(["#" * 10, *rows, "#" + "." * 8 + "#", "#" * 10])
    run(agent := CuriousAgent(), game := Crates(small, large), 100)
    assert game.level == 2 and "goal :- holds(each_has(12,on,10))." in str(agent.theory)
    run(control := explorer(0), game := Crates(small, large), 100)
    assert game.level < 2 and not control.knowledge.rules() and not control.model.figures.laws


def test_a_cursor_is_taken_out_and_a_smaller_tile_is_not():
    start = np.kron(np.eye(4, dtype=np.int16), np.ones((16, 16), np.int16))
    tiling, pointed, painted = Tiling(start), start.copy(), start.copy()
    pointed[8, 22:27] = pointed[6:11, 24] = painted[8:16, 24:32] = 12
    assert np.array_equal(tiling.without_cursor(pointed, 24, 8), start)
    assert np.array_equal(tiling.without_cursor(painted, 24, 8), painted)


def test_clicks_come_closer_together_when_none_finds_anything():
    frame, agent = np.kron(np.eye(4, dtype=int), np.ones((16, 16), int)), CuriousAgent()
    clicks = []
    for _ in range(2 * EXHAUSTED):
        clicks.append(agent.act(seen := Observation(frame, (6,), 0, PLAYING)))
        agent.observe(seen)
    assert len(set(clicks[:EXHAUSTED])) <= 16 and len(set(clicks[EXHAUSTED:])) > 32


def test_a_game_that_offers_no_action_is_restarted():
    assert CuriousAgent().act(Observation(np.eye(8, dtype=int), (), 0, PLAYING))[0] == 0


def test_the_winning_frame_is_of_the_level_completed():
    pytest.importorskip("arcengine")
    game = open_game("maze")
    seen = [game.step((kind, -1, -1)) for kind in (2, 2, 4, 4, 1, 4, 4, 4)]
    assert seen[-2].winning_frame is None and seen[-1].level == 1
    assert 0 < np.count_nonzero(seen[-1].winning_frame != seen[-2].frame) < 40
