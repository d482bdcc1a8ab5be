"""`pysym learn` and `pysym play` for Gymnasium environments and recorded transitions."""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysym.cli.main import DONE, NO_ANSWER
from pysym.errors import InputError

if TYPE_CHECKING:
    from pysym.core.theory import Theory
    from pysym.envs.episodes import Env
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.film import Film
    from pysym.worlds.policy.agent import PolicyAgent

STEPS = 10_000
"""The most steps in an episode, if neither the environment nor the user sets a limit."""


def configure_learn(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "worlds",
        "SOURCE is a Gymnasium id to explore (5,000 steps by default), TRACE.jsonl,"
        " or a Minari dataset: its folder, or minari:ID",
    )
    group.add_argument("--policy", action="store_true", help="learn a rule list, not laws")
    _add_environment(group)


def configure_play(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("worlds", "ENV is a Gymnasium id")
    group.add_argument("--goal", help='a conjunction to aim at, such as "holds(agent,key)"')
    group.add_argument(
        "--planner", choices=["search", "asp"], default="search", help="who plans (default search)"
    )
    _add_environment(group)


def _add_environment(group: Any) -> None:
    group.add_argument(
        "--observe",
        metavar="MODULE:FUNCTION",
        help="turns an observation into facts; MODULE may be a .py file",
    )
    group.add_argument(
        "--env-arg",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument of the environment, such as size=20; may be repeated",
    )


def learn(args: argparse.Namespace) -> "Theory":
    from pysym.files import digest
    from pysym.solvers.asp_source import read_background
    from pysym.worlds import traces
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.policy.agent import PolicyAgent

    if args.episodes:
        raise InputError("--episodes does not apply to learning a world: use --steps")
    observe, background = _observer(args.observe), read_background(args.background)
    agent = PolicyAgent(None, background) if args.policy else WorldAgent(None, background)
    inputs, recorded, environments = dict[str, str](), [], []
    for source in args.sources:
        path = Path(source)
        if source.startswith(traces.MINARI) or path.exists() or ".json" in source.lower():
            recorded += traces.read_recording(source, observe, atoms=not args.policy)
            inputs |= {path.name: digest(path.read_bytes())} if path.is_file() else {}
        else:
            environments.append(_make(source, args))
    if recorded:
        agent.fit(recorded, args.steps, args.seed)
    agent.observe = observe
    for env in environments:
        agent.fit(env, args.steps, args.seed)
        env.close()
    theory = agent.theory
    origin = {"sources": args.sources, "inputs": inputs, "observe": args.observe}
    return replace(theory, provenance={**theory.provenance, **origin})


def play(theory: "Theory", args: argparse.Namespace) -> int:
    from pysym.worlds.agent import WorldAgent
    from pysym.worlds.perceive.observations import actions_of
    from pysym.worlds.policy.agent import PolicyAgent

    agent: WorldAgent | PolicyAgent
    world: Any
    if theory.learner == PolicyAgent.kind:
        if args.goal:
            raise InputError("a policy has one goal: --goal needs laws, learned without --policy")
        agent = PolicyAgent.from_theory(theory)
        world = agent.world
    else:
        world = agent = WorldAgent.from_theory(theory).aim(args.goal)
    env = environment(theory, world, args)
    if not set(world.actions) <= set(actions_of(env)):
        raise InputError(f"{args.env} has other actions than the world of this model")
    for note in agent.warnings():
        print(f"pysym: {note}", file=sys.stderr)
    return play_episodes(agent, world, env, args)


def environment(theory: "Theory", world: Any, args: argparse.Namespace) -> "Env":
    """Where to play. The agent takes up the options."""
    # A model never runs code, so the function that it was learned with must be named again.
    if theory.provenance.get("observe") and not args.observe:
        raise InputError(f"this model was learned with --observe {theory.provenance['observe']}")
    if args.record and Path(args.record).suffix.lower() != ".gif":
        raise InputError(f"--record writes a GIF: {args.record} must end in .gif")
    world.observe, world.planner = _observer(args.observe), args.planner
    world.timeout = args.timeout
    return _make(args.env, args, bool(args.record))


def play_episodes(agent: Any, world: Any, env: "Env", args: argparse.Namespace) -> int:
    from pysym.worlds.film import Film

    outcomes, earned, film = [], 0.0, Film() if args.record else None
    for number in range(args.episodes):
        success, total, report = _episode(agent, world, env, args.seed + number, args, film)
        earned += total / args.episodes
        outcomes.append(success)
        print(f"episode {number + 1}: {report}")
    env.close()
    won, unknown = outcomes.count(True), outcomes.count(None)
    doubt = f"; {unknown} could not be judged; mean reward {earned:.4g}" if unknown else ""
    print(f"success {won / args.episodes:.2f} ({won} of {args.episodes}){doubt}")
    if film:
        film.save(args.record)
    return DONE if won else NO_ANSWER


def _episode(
    agent: "WorldAgent | PolicyAgent",
    world: "WorldAgent",
    env: "Env",
    seed: int,
    args: argparse.Namespace,
    film: "Film | None",
) -> tuple[bool | None, float, str]:
    """Whether it succeeded, or None if that cannot be known; its return; and a report."""
    from pysym.envs.episodes import Transition, outcome, take
    from pysym.worlds.agent import UnreachableError

    def shoot(caption: list[str]) -> None:
        if film:
            film.add(env.render() if env.render_mode else None, world.read(observation), caption)

    observation, _ = env.reset(seed=seed)
    agent.reset()
    steps, over, cause = list[Transition](), False, ""
    while not (reached := bool(args.goal) and world.achieved(observation)):
        if over or len(steps) >= (args.steps or STEPS):
            break
        try:
            action = agent.act(observation)
        except UnreachableError as error:
            cause = f"; {error}"
            break
        shoot([f"step {len(steps) + 1}", *agent.explain()])
        steps.append(step := take(env, observation, action))
        observation, over = step.next_observation, step.terminated or step.truncated
    success = reached if args.goal else outcome(steps, env, world.experience)
    if success is None:
        word = "ended" if over else "stopped"
    elif success:
        word = f"reached {args.goal}" if args.goal else "won"
    else:
        word = "failed"
    count, total = len(steps), sum(step.reward for step in steps)
    noun = "step" if count == 1 else "steps"
    report = f"{word} after {count} {noun}, reward {round(total, 3):.12g}{cause}"
    shoot([report])
    return success, total, report


def _make(name: str, args: argparse.Namespace, pictures: bool = False) -> "Env":
    from pysym.envs.episodes import make

    settings: dict[str, Any] = {}
    for setting in args.env_arg:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--env-arg needs NAME=VALUE, not {setting}")
        settings[key] = {"True": True, "False": False}.get(text, text)
        with suppress(ValueError):
            settings[key] = json.loads(text)
    _search_here()
    env = make(name, **settings)
    if pictures and "rgb_array" in env.metadata.get("render_modes", ()):
        env.close()
        return make(name, **settings | {"render_mode": "rgb_array"})
    return env


def _observer(name: str | None) -> Callable[[Any], Any] | None:
    if name is None:
        return None
    module, _, function = name.rpartition(":")
    if not module or not function:
        raise InputError(f"--observe needs MODULE:FUNCTION, not {name}")
    _search_here()
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem
    try:
        found: Callable[[Any], Any] = getattr(import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise InputError(f"--observe {name}: {error}") from None
    return found


def _search_here() -> None:
    """Users' modules lie in the working folder, which only `python -m` puts on the path."""
    if "" not in sys.path:
        sys.path.append("")
