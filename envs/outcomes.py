"""Whether a step or an episode was won: by the world's own word, or else by how it pays."""

from collections import Counter
from collections.abc import Iterable, Sequence

PAID_SHARE = 0.95
"""A world pays for staying alive if so many of its steps are paid. Lower would take a floor full
of coins for a wage; higher would be upset by a few steps that were recorded wrongly."""


def usual_reward(steps: Iterable[tuple[float, bool]]) -> float | None:
    """What a step brings, from many pairs of a reward and whether it ended the episode.

    It is positive where staying alive is paid, and None where, instead, some ending is.
    """
    counts = Counter(steps)
    going: Counter[float] = Counter()
    for (reward, terminated), count in counts.items():
        if not terminated:
            going[reward] += count
    if sum(count for reward, count in going.items() if reward > 0) > PAID_SHARE * going.total():
        return max(going)
    if any(reward > 0 and terminated for reward, terminated in counts):
        return None
    return min(round(going.most_common(1)[0][0], 3), 0.0) if going else 0.0


def is_win(reward: float, terminated: bool, usual: float | None) -> bool:
    """A win is an ending that pays, and pays more than staying alive does. In a world with none,
    it is any positive reward or, where each step costs, an ending that costs no more than one."""
    if usual is None or usual > 0:
        return terminated and reward > (usual or 0)
    return reward > 0 or (terminated and usual < 0 and round(reward, 3) >= usual)


def verdict(
    rewards: Sequence[float],
    terminated: bool,
    truncated: bool,
    threshold: float | None = None,
    known: Sequence[tuple[float, bool]] = (),
) -> bool | None:
    """Whether an episode with these rewards was won; None if they cannot tell.

    With neither flag, the player stopped early. `threshold` is the return at which the world
    counts as solved. `known` is other steps of the same world, as `usual_reward` takes them.
    """
    if not rewards:
        return False
    *earlier, last = rewards
    going = [*earlier, *(reward for reward, ended in known if not ended)]
    usual = usual_reward([*known, *((reward, False) for reward in earlier)])
    # A threshold below zero is also met by an episode that is merely short.
    solved = sum(rewards) >= threshold if threshold and threshold > 0 else None
    if usual is not None and usual > 0:
        if min(going) < usual:
            return solved if terminated or truncated else None
        if terminated:
            return last > usual
        if any(ended and reward > usual for reward, ended in known):
            return False  # there was a prize to reach
        return last >= usual if truncated else None
    if terminated and last > 0:
        return bool(going) or solved is not False
    if max(rewards) > 0:
        if terminated and (usual is None or last < min(earlier)):
            return False
        return solved if terminated or truncated else None
    if not terminated or not usual or solved is not None:
        return False
    if round(last, 3) >= round(max(going), 3):
        return True
    return False if last < min(going) or max(going) == usual else None
