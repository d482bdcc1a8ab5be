"""Making environments by name, playing episodes in them, and teachers that demonstrate."""

import math
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import gymnasium

from pysym.envs.grid import Grid
from pysym.envs.outcomes import verdict
from pysym.errors import InputError, require

Env = gymnasium.Env[Any, Any]


class Transition(NamedTuple):
    observation: Any
    action: int
    next_observation: Any
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False


class Success(Transition):
    """A step that the world itself calls a win, whatever its reward."""

    __slots__ = ()


class Failure(Transition):
    """A step that the world itself says is no win."""

    __slots__ = ()


STEP_TYPES = {None: Transition, True: Success, False: Failure}
STATED = {kind: success for success, kind in STEP_TYPES.items()}


class Actor(Protocol):
    def reset(self) -> None: ...

    def act(self, observation: Any) -> int: ...


def make(name: str, **settings: Any) -> Env:
    """`gymnasium.make`, with pysym's and MiniGrid's ids registered."""
    if name.startswith(("MiniGrid-", "BabyAI-")):
        require("minigrid", "minigrid")
    try:
        return gymnasium.make(name, disable_env_checker=True, **settings)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"cannot make the environment {name}: {error}") from None


def take(env: Env, observation: Any, action: int) -> Transition:
    """One step, marked with the `is_success` of its `info`, if there is one."""
    after, reward, terminated, truncated, info = env.step(action)
    if not math.isfinite(reward):
        raise InputError(f"the environment's reward must be a finite number, not {reward}")
    success = info.get("is_success") if info else None
    kind = STEP_TYPES[None if success is None else bool(success)]
    return kind(observation, action, after, float(reward), bool(terminated), bool(truncated))


def episode(env: Env, actor: Actor, seed: int) -> Iterator[Transition]:
    """The steps of one episode."""
    observation, _ = env.reset(seed=seed)
    actor.reset()
    steps = [take(env, observation, actor.act(observation))]
    while not (steps[-1].terminated or steps[-1].truncated):
        yield steps[-1]
        observation = steps[-1].next_observation
        steps.append(take(env, observation, actor.act(observation)))
    success = outcome(steps, env)
    yield steps[-1] if success == outcome(steps) else STEP_TYPES[success](*steps[-1])


def outcome(
    steps: Sequence[Transition], env: Env | None = None, experience: Iterable[Transition] = ()
) -> bool | None:
    """Whether an episode was won, or None if that cannot be known.

    The environment's `reward_threshold`, and other experience of it, settle more cases.
    """
    if not steps:
        return False
    if (stated := STATED.get(type(last := steps[-1]))) is not None:
        return stated
    return verdict(
        [step.reward for step in steps],
        last.terminated,
        last.truncated,
        getattr(getattr(env, "spec", None), "reward_threshold", None),
        [(step.reward, step.terminated) for step in experience],
    )


def wins(steps: Iterable[Transition]) -> bool:
    """Whether an episode is known to have been won."""
    return bool(outcome(list(steps)))


class Teacher:
    """Reads the simulator's true state and takes a shortest way to the goal.

    It knows pysym's gridworlds, and MiniGrid rooms whose goal square can be walked to.
    """

    def __init__(self, env: Env) -> None:
        self._world = env.unwrapped
        self._plan: list[int] = []

    def reset(self) -> None:
        self._plan = []

    def act(self, observation: Any) -> int:
        if not self._plan:
            world = self._world
            self._plan = (world.solution() if isinstance(world, Grid) else _walk(world)) or []
        if not self._plan:
            raise InputError("the teacher knows no way to the goal of this world")
        return self._plan.pop(0)


def demonstrations(
    env: Env, episodes: int, seed: int = 0, teacher: Callable[[Env], Actor] = Teacher
) -> list[list[Transition]]:
    """A teacher's episodes, on the layouts of seeds `seed`, `seed + 1` and so on."""
    actor = teacher(env)
    return [list(episode(env, actor, seed + k)) for k in range(episodes)]


def recording(env: Env, steps: int, seed: int = 0, stray: float = 0.5) -> list[Transition]:
    """So many steps of a teacher who, for a share `stray` of them, acts at random instead."""
    chance, teacher, found = random.Random(seed), Teacher(env), list[Transition]()
    actions = range(int(getattr(env.action_space, "n", 1)))

    class Straying:
        def reset(self) -> None:
            teacher.reset()

        def act(self, observation: Any) -> int:
            if chance.random() >= stray:
                with suppress(InputError):
                    return teacher.act(observation)
            teacher.reset()
            return chance.choice(actions)

    while len(found) < steps:
        found += episode(env, Straying(), chance.getrandbits(30) | 1 << 30)
    return found[:steps]


def corrupt(steps: Sequence[Transition], share: float, seed: int = 0) -> list[Transition]:
    """Spoil a share of the steps of a world of facts, each in one of four ways: another step's
    action, another step's outcome, a fact lost, or the reward and the ending flipped."""
    chance, spoiled = random.Random(seed), list(steps)
    for k in chance.sample(range(len(steps)), round(share * len(steps))):
        step, other = steps[k], chance.choice(steps)
        lost = chance.choice(step.next_observation)
        spoiled[k] = chance.choice(
            [
                step._replace(action=other.action),
                step._replace(next_observation=other.next_observation),
                step._replace(
                    next_observation=tuple(f for f in step.next_observation if f != lost)
                ),
                step._replace(reward=1 - step.reward, terminated=not step.terminated),
            ]
        )
    return spoiled


def _walk(world: Any) -> list[int] | None:
    start = (int(world.agent_pos[0]), int(world.agent_pos[1]), int(world.agent_dir))
    paths: dict[tuple[int, int, int], list[int]] = {start: []}
    queue = deque([start])
    while queue:
        x, y, heading = pose = queue.popleft()
        dx, dy = ((1, 0), (0, 1), (-1, 0), (0, -1))[heading]
        ahead = world.grid.get(x + dx, y + dy)
        if ahead is not None and ahead.type == "goal":
            return [*paths[pose], 2]
        moves = [(2, (x + dx, y + dy, heading))] if ahead is None else []
        for action, after in [
            *moves,
            (1, (x, y, (heading + 1) % 4)),
            (0, (x, y, (heading - 1) % 4)),
        ]:
            if after not in paths:
                paths[after] = [*paths[pose], action]
                queue.append(after)
    return None
