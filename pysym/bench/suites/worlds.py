"""Laws, goals and policies in gridworlds, MiniGrid and Gymnasium, beside search and chance."""

import time
from collections.abc import Iterable
from functools import partial
from statistics import mean
from typing import TYPE_CHECKING, Any

from pysym.bench.jobs import Job, Options, Result

if TYPE_CHECKING:
    from pysym.envs.episodes import Actor, Env
    from pysym.worlds.agent import WorldAgent

SUITE = "worlds"
BY_SIZE, LAWS, AIMS, BOXES = "gridworld by size", "gridworld laws", "re-aiming", "box pushing"
POLICY, TRANSFER = "MiniGrid policy", "MiniGrid, small world to large"
OTHERS = "MiniGrid, further families"
RELATED, CLASSIC = "goals that relate two things", "Gymnasium's own worlds"
WITH_FACTS, Q_LEARNING = "slippery lakes as facts, from 2,000 steps", "Q-learning"
LAKES = ("FrozenLake-v1", "FrozenLake8x8-v1")
KEY_GOAL, BOX_PUSH = "pysym/KeyGoal-v0", "pysym/BoxPush-v0"
SIZES = (5, 8, 12, 20)
RECORDED = 21_394
GOALS = {
    "induced goal": None,
    "hold the key": "holds(agent,key)",
    "stand on the goal": "at(agent,X,Y), at(goal,X,Y)",
    "stand on the key": "at(agent,X,Y), at(key,X,Y)",
}
ROOMS = ("Empty-Random-6x6", "Empty-8x8", "Empty-16x16")
PAIRS = {
    TRANSFER: (
        "Empty-Random-5x5:Empty-16x16",
        "DoorKey-6x6:DoorKey-16x16",
        "LavaCrossingS9N1:LavaCrossingS11N5",
        "MultiRoom-N2-S4:MultiRoom-N6",
        "UnlockPickup:UnlockPickup",
        "KeyCorridorS3R1:KeyCorridorS4R3",
    ),
    OTHERS: (
        "Unlock:Unlock",
        "BlockedUnlockPickup:BlockedUnlockPickup",
        "SimpleCrossingS9N1:SimpleCrossingS11N5",
        "LavaGapS5:LavaGapS7",
        "FourRooms:FourRooms",
        "DistShift1:DistShift2",
        "RedBlueDoors-6x6:RedBlueDoors-8x8",
        "Fetch-5x5-N2:Fetch-8x8-N3",
        "GoToDoor-5x5:GoToDoor-8x8",
        "GoToObject-6x6-N2:GoToObject-8x8-N2",
        "ObstructedMaze-1Dlh:ObstructedMaze-1Dlhb",
        "LockedRoom:LockedRoom",
        "Dynamic-Obstacles-5x5:Dynamic-Obstacles-8x8",
    ),
    RELATED: (
        "MemoryS7:MemoryS11",
        "PutNear-6x6-N2:PutNear-8x8-N3",
        "BabyAI-PutNextLocal:BabyAI-PutNextLocal",
        "BabyAI-PickupLoc:BabyAI-PickupLoc",
    ),
}
CLASSICS = {
    "FrozenLake-v1": ("WorldAgent", 20_000, 2000),
    "FrozenLake8x8-v1": ("WorldAgent", 100_000, 1000),
    "Taxi": ("WorldAgent", 50_000, 500),
    "CliffWalking": ("WorldAgent", 20_000, 20),
    "Blackjack-v1": ("WorldAgent", 100_000, 30_000),
    "CartPole-v1": ("PolicyAgent", 100_000, 100),
    "MountainCar-v0": ("PolicyAgent", 100_000, 100),
    "Acrobot-v1": ("PolicyAgent", 100_000, 100),
}
"""Each world's learner, its steps to learn from, and the episodes to play."""


def jobs(options: Options) -> Iterable[Job]:
    rows = [
        (BY_SIZE, "5x5", "WorldAgent", False),
        (BY_SIZE, "5x5", "bounded search", True),
        (BY_SIZE, "5x5", "random", True),
        (LAWS, "21,394 recorded", "WorldAgent", False),
        (POLICY, ROOMS[0], "PolicyAgent", False),
    ]
    if not options.quick:
        rows += [
            (BY_SIZE, "5x5", "relational policy", True),
            (BY_SIZE, "5x5", "PolicyAgent", False),
            (LAWS, "500 explored", "WorldAgent", False),
            (LAWS, "21,394 recorded, 5% corrupted", "WorldAgent", False),
            (BOXES, "5x5", "WorldAgent", False),
            (BOXES, "5x5", "bounded search", True),
            (BOXES, "5x5", "random", True),
            (POLICY, ROOMS[0], "PolicyAgent, 20,000 own steps", False),
            (POLICY, ROOMS[0], "relational policy", True),
            (POLICY, ROOMS[0], "random", True),
        ]
        rows += [(table, pair, "WorldAgent", False) for table in PAIRS for pair in PAIRS[table]]
        for name, (learner, _, _) in CLASSICS.items():
            rows += [(CLASSIC, name, learner, False), (CLASSIC, name, "random", True)]
            if learner == "WorldAgent":
                rows.append((CLASSIC, name, Q_LEARNING, True))
        rows.append((WITH_FACTS, LAKES[0], "WorldAgent", False))
    settings = {"episodes": 5 if options.quick else 25}
    for seed in options.seeds:
        for table, task, learner, control in rows:
            yield Job(SUITE, table, task, learner, seed, control, settings)


def run(job: Job) -> Result:
    runners = {BY_SIZE: _by_size, BOXES: _by_size, LAWS: _laws, POLICY: _policy}
    runners |= {CLASSIC: _classic, WITH_FACTS: _lakes}
    return runners.get(job.table, _transfer)(job)


def _seeds(job: Job) -> range:
    first = 1_000_000 + 1000 * job.seed
    return range(first, first + job.settings["episodes"])


def _play(job: Job, env: "Env", actor: "Actor") -> dict[str, float]:
    """Success on unseen layouts; in pysym's own worlds, also how often by a shortest path."""
    from pysym.envs.episodes import episode, wins
    from pysym.envs.grid import Grid

    won, shortest, seconds, world = [], [], 0.0, env.unwrapped
    for seed in _seeds(job):
        start = time.process_time()
        steps = list(episode(env, actor, seed))
        seconds += time.process_time() - start
        won.append(wins(steps))
        if isinstance(world, Grid):
            env.reset(seed=seed)
            shortest.append(won[-1] and len(steps) == len(world.solution() or ()))
    metrics = {"success": mean(won)} | ({"shortest": mean(shortest)} if shortest else {})
    return metrics | {"seconds an episode": seconds / len(won)}


def _fit(agent: Any, source: Any, steps: int | None, seed: int) -> dict[str, float]:
    start = time.process_time()
    agent.fit(source, steps, seed)
    return {"fit seconds": time.process_time() - start}


def _result(job: Job, agent: Any, tasks: dict[tuple[str, str], dict[str, float]]) -> Result:
    theory = getattr(agent, "theory", None)
    parameters = int(theory.figures["parameters"]) if theory else 0
    return Result(tasks.pop((job.table, job.task)), parameters, theory, also=tasks)


def _by_size(job: Job) -> Result:
    from pysym.baselines.search import BoundedSearch, RandomActor
    from pysym.envs.episodes import demonstrations, make
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.perceive.observations import action_names, actions_of
    from pysym.worlds.policy.agent import PolicyAgent

    name, steps = (KEY_GOAL, 500) if job.table == BY_SIZE else (BOX_PUSH, 2000)
    small, sizes, fit, tasks = make(name), list(SIZES), {}, {}
    agent: Any = RandomActor(len(actions_of(small)), job.seed)
    if job.learner == "WorldAgent":
        fit = _fit(agent := WorldAgent(), small, steps, job.seed)
        if name == KEY_GOAL:
            sizes.append(100)
            tasks = {(AIMS, task): _aim(job, agent, goal) for task, goal in GOALS.items()}
    elif job.learner in ("PolicyAgent", "relational policy"):
        agent = PolicyAgent(imagine=not job.control)
        agent.world.names = action_names(small)
        fit = _fit(agent, demonstrations(small, 2700, 10_000 * job.seed), None, job.seed)
    for size in sizes:
        env: Any = make(name, size=size)
        if job.learner == "bounded search":
            agent = BoundedSearch(env.unwrapped, seed=job.seed)
        tasks[job.table, f"{size}x{size}"] = _play(job, env, agent) | fit
        if job.learner == "PolicyAgent":
            hidden = PolicyAgent.from_theory(agent.theory).adopt("rule(1,now,0).")
            for metric, actor in (("list alone", _Forgetful(agent)), ("rules hidden", hidden)):
                tasks[job.table, f"{size}x{size}"][metric] = _play(job, env, actor)["success"]
    return _result(job, agent, tasks)


class _Forgetful:
    """A policy that cannot notice a circle, since each step is its first."""

    def __init__(self, policy: "Actor") -> None:
        self._policy, self.reset = policy, policy.reset

    def act(self, observation: Any) -> Any:
        self.reset()
        return self._policy.act(observation)


def _aim(job: Job, agent: "WorldAgent", goal: str | None) -> dict[str, float]:
    """How often the simulator's own state comes to meet the goal, at 12x12."""
    from pysym.envs.episodes import episode, make

    env: Any = make(KEY_GOAL, size=12)
    world = env.unwrapped
    tests = {
        GOALS["induced goal"]: lambda: world.won(world.state),
        GOALS["hold the key"]: lambda: world.state[1],
        GOALS["stand on the goal"]: lambda: world.state[0] == world.goal,
        GOALS["stand on the key"]: lambda: world.state == (world.key, False),
    }
    agent.aim(goal)
    met = [any(tests[goal]() for _ in episode(env, agent, seed)) for seed in _seeds(job)]
    agent.aim(None)
    return {"success": mean(met)}


def _laws(job: Job) -> Result:
    """The laws are exact if they predict every step of a fresh recording at 8x8."""
    from pysym.envs.episodes import corrupt, make, recording
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.perceive.observations import action_names

    env, agent = make(KEY_GOAL), WorldAgent()
    agent.names = action_names(env)
    if "explored" in job.task:
        fit = _fit(agent, env, 500, job.seed)
    else:
        steps = recording(env, RECORDED, job.seed)
        fit = _fit(
            agent, corrupt(steps, 0.05, job.seed) if "%" in job.task else steps, None, job.seed
        )
    wrong = agent.mispredicted(recording(make(KEY_GOAL, size=8), 3000, job.seed + 1))
    return _result(job, agent, {(job.table, job.task): {"exact": float(not wrong)} | fit})


def _policy(job: Job) -> Result:
    from pysym.baselines.search import RandomActor
    from pysym.envs.episodes import demonstrations, make
    from pysym.worlds.perceive.observations import action_names, actions_of
    from pysym.worlds.policy.agent import PolicyAgent

    rooms, fit = {room: make(f"MiniGrid-{room}-v0") for room in ROOMS}, {}
    home = rooms[ROOMS[0]]
    agent: Any = RandomActor(len(actions_of(home)), job.seed)
    if job.learner != "random":
        agent = PolicyAgent(imagine=not job.control)
        agent.world.names = action_names(home)
        if "own steps" in job.learner:
            fit = _fit(agent, home, 20_000, job.seed)
        else:
            fit = _fit(agent, demonstrations(home, 800, 10_000 * job.seed), None, job.seed)
    return _result(job, agent, {(POLICY, r): _play(job, rooms[r], agent) | fit for r in ROOMS})


def _transfer(job: Job) -> Result:
    from pysym.envs.episodes import make
    from pysym.worlds.agent import WorldAgent

    # An id without a version is the latest, which differs between releases of MiniGrid.
    names = job.task.split(":")
    small, large = (make(x if x.startswith("BabyAI") else f"MiniGrid-{x}") for x in names)
    fit = _fit(agent := WorldAgent(), small, 5000, job.seed)
    return _result(job, agent, {(job.table, job.task): _play(job, large, agent) | fit})


def _classic(job: Job) -> Result:
    """The mean return from raw observations."""
    from pysym.baselines.q_learning import QLearner
    from pysym.baselines.search import RandomActor
    from pysym.envs.episodes import make
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.perceive.observations import actions_of
    from pysym.worlds.policy.agent import PolicyAgent

    (_, steps, _), env, fit = CLASSICS[job.task], make(job.task), {}
    if not getattr(env.spec, "max_episode_steps", None):
        env = make(job.task, max_episode_steps=200)
    agent: Any = RandomActor(len(actions_of(env)), job.seed)
    if job.learner == Q_LEARNING:
        fit = _fit(agent := QLearner(len(actions_of(env)), job.seed), env, steps, job.seed)
    elif not job.control:
        agent = WorldAgent() if job.learner == "WorldAgent" else PolicyAgent()
        fit = _fit(agent, env, steps, job.seed)
    return _result(job, agent, {(job.table, job.task): _earned(job, job.task, env, agent) | fit})


def _earned(job: Job, name: str, env: "Env", actor: "Actor") -> dict[str, float]:
    from pysym.envs.episodes import episode

    seeds = range(first := _seeds(job).start, first + CLASSICS[name][2])
    return {"return": mean(sum(x.reward for x in episode(env, actor, seed)) for seed in seeds)}


def _lakes(job: Job) -> Result:
    """The laws of the small lake, on it and on the large one."""
    from pysym.envs.episodes import make
    from pysym.worlds.agent import WorldAgent

    agent, tasks = WorldAgent(), {}
    for name in LAKES:
        env: Any = make(name)
        agent.observe = partial(_lake_facts, env.unwrapped.desc.tolist())
        fit = _fit(agent, env, 2000, job.seed) if name == job.task else {}
        tasks[job.table, name] = _earned(job, name, env, agent) | fit
    return _result(job, agent, tasks)


def _lake_facts(rows: list[list[bytes]], cell: int) -> list[str]:
    kinds, (y, x) = {b"H": "hole", b"G": "gift"}, divmod(cell, len(rows))
    things = ((kinds.get(c), i, j) for j, row in enumerate(rows) for i, c in enumerate(row))
    placed = [f"{kind}({i},{j})" for kind, i, j in things if kind]
    return [f"walker({x},{y})", f"size({len(rows)})", *placed]
