"""The printed score, `query`, the .lp and the .pl all agree with plain clingo."""

import os
import random
import re

import pysym
from pysym.logic.parser import parse_term
from pysym.logic.terms import ANY, Struct

from .programs import (
    COMPARE,
    DERIVED,
    GIVEN,
    as_goal,
    clingo_models,
    random_fact,
    random_program,
    swipl,
)

SEEDS = range(*map(int, os.environ.get("PYSYM_TEST_SEEDS", "0:12").split(":")))
ITEMS = ["0", "1", "2", "3", "4", "-1", "a", "b", '"a"', '"Zed"', "(1,2)", "f(1)"]
ABOUT_THE_TARGET = [
    "f(X) :- e(X,Y), f(Y).",
    "f(2).",
    "q(X) :- e(X,Y), f(Y).",
    "lone(X) :- item(X), not f(X).",
    "few :- #count{ X: f(X) } < 3.",
    ":- f(X), name(X,X).",
    ":- f(a), f(1).",
]


def random_task(seed):
    rng = random.Random(seed)
    extra = rng.sample(ABOUT_THE_TARGET, rng.randint(0, 2))
    background = f"{random_program(seed)}item({';'.join(ITEMS)}). {' '.join(extra)}\n"
    background += "".join(f"#defined {name}/{arity}.\n" for name, arity in GIVEN + DERIVED)
    goal = rng.choice(["p(X)", "e(X,_)", "name(_,X)", "not number(X)", "q(X)", "e(X,Y), Y > 1"])
    hidden = clingo_models(f"{background} wanted(X) :- item(X), {goal}.") or [set()]
    wanted = {each.args[0] for each in hidden[0] if each.name == "wanted"}
    examples = [Struct("f", (parse_term(item),)) for item in ITEMS]
    positives = [each for each in examples if each.args[0] in wanted]
    return background, positives, [each for each in examples if each not in positives]


def comparison(module, models, added=()):
    """A directive that compares the target's answers in Prolog with clingo's."""
    found = [as_goal(each) for model in models for each in model if each.signature == ("f", 1)]
    wanted = f"[{','.join(found)}]" if len(models) == 1 else "none"
    changes = ",".join(f"assertz({as_goal(fact)})" for fact in added)
    return f":- compared({module}, [{changes}], [{as_goal(Struct('f', (ANY,)))}-{wanted}])."


def test_every_door_gives_what_clingo_gives(tmp_path):
    script, may_throw = [COMPARE], []
    for seed in SEEDS:
        background, positives, negatives = random_task(seed)
        if len(clingo_models(background) or ()) != 1 or not positives or not negatives:
            continue
        try:
            theory = pysym.solve(background, pos=positives, neg=negatives, max_body=2, max_vars=2)
        except pysym.InputError as error:
            assert re.search("answer set|32-bit", str(error)), seed
            continue
        if not theory.rules:
            continue
        (model,) = clingo_models(f"{background}\n{theory}")
        right, wrong = len(model & set(positives)), len(model & set(negatives))
        score = f"{right} of {len(positives)} positives and {wrong} of {len(negatives)} negatives"
        assert score in str(theory), seed

        derived = [each for each in model if each.signature == ("f", 1)]
        assert len(theory.query("f(X)")) == len(derived), seed
        for example in positives + negatives:
            assert bool(theory.query(str(example))) == (example in model), seed
            assert bool(theory.why(str(example))) != bool(theory.why_not(str(example))), seed

        theory.export(tmp_path / f"m{seed}.json")
        program = (tmp_path / f"m{seed}.lp").read_text(encoding="utf-8")
        assert clingo_models(program) == [model], seed
        rng = random.Random(seed)
        added = [parse_term(random_fact(rng, [("e", 2), ("p", 1)])) for _ in range(2)]
        added = [fact for fact in added if "k" not in fact.args]
        later = clingo_models(program + "".join(f"{fact}.\n" for fact in added))
        script += [f":- load_files(m{seed}:m{seed}, []).", comparison(f"m{seed}", [model])]
        script.append(comparison(f"m{seed}", later, added))
        is_frozen = "asp_then" in (tmp_path / f"m{seed}.pl").read_text(encoding="utf-8")
        may_throw += [(seed, False), (seed, is_frozen or len(later) != 1)]
    assert len(may_throw) >= len(SEEDS) // 2
    for (seed, excused), verdict in zip(may_throw, swipl(tmp_path, "\n".join(script)), strict=True):
        assert verdict == "right" or (excused and verdict.startswith("throws")), seed
