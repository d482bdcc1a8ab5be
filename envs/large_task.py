"""A task with a large background: facts about people, and a planted rule of four literals."""

import random
from pathlib import Path

FACTS_A_PERSON = 5
EXAMPLES = 2000
_TOWNS, _FIRMS = 1000, 5000


def write_task(folder: Path, facts: int, suffix: str, seed: int = 0) -> None:
    """Write `bk`, `exs` and `test`, as `.lp` or `.pl`. The answer is

    f(A) :- parent(A,B), lives(B,C), coastal(C).
    """
    rng, people = random.Random(seed), range(facts // FACTS_A_PERSON)
    coastal = {town for town in range(_TOWNS) if rng.random() < 0.4}
    parents = [rng.choice(people) for _ in people]
    towns = [rng.randrange(_TOWNS) for _ in people]
    with (folder / f"bk{suffix}").open("w", encoding="utf-8") as out:
        out.writelines(f"coastal(t{town}).\n" for town in sorted(coastal))
        out.writelines(f"parent(p{each},p{parents[each]}).\n" for each in people)
        out.writelines(f"lives(p{each},t{towns[each]}).\n" for each in people)
        out.writelines(f"knows(p{each},p{rng.choice(people)}).\n" for each in people)
        out.writelines(f"works(p{each},f{rng.randrange(_FIRMS)}).\n" for each in people)
        out.writelines(f"age(p{each},{rng.randrange(18, 90)}).\n" for each in people)
    asked = rng.sample(people, 2 * EXAMPLES)
    for name, part in (("exs", asked[:EXAMPLES]), ("test", asked[EXAMPLES:])):
        lines = (
            f"{'pos' if towns[parents[each]] in coastal else 'neg'}(f(p{each})).\n" for each in part
        )
        (folder / f"{name}{suffix}").write_text("".join(sorted(lines)), encoding="utf-8")
