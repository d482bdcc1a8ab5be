"""An exported .pl gives clingo's answers or throws, also once facts are added."""

import os
import random

from pysym.core.export import swipl_program
from pysym.core.theory import Theory
from pysym.logic.parser import parse_atom
from pysym.logic.terms import ANY, Struct
from pysym.solvers.asp_syntax import read_program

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

SEEDS = range(*map(int, os.environ.get("PYSYM_TEST_SEEDS", "0:40").split(":")))


def verdicts(folder, cases):
    """For each program and its added facts: `right`, `wrong(..)` or `throws(..)` by predicate."""
    script, keys = [COMPARE], []
    for number, (program, stages) in enumerate(cases):
        text = swipl_program(Theory((), "solve", background=program))
        (folder / f"m{number}.pl").write_text(text, encoding="utf-8")
        script.append(f":- load_files(m{number}:m{number}, []).")
        signatures = read_program(program, "test")[0].signatures
        for added in stages:
            program += "".join(f"{fact}.\n" for fact in added)
            models = clingo_models(program)
            pairs = []
            for name, arity in signatures:
                found = [as_goal(a) for m in models for a in m if a.signature == (name, arity)]
                wanted = f"[{','.join(found)}]" if len(models) == 1 else "none"
                pairs.append(f"({as_goal(Struct(name, (ANY,) * arity))})-{wanted}")
                keys.append((program, f"{name}/{arity}", len(models), "asp_then" in text))
            changes = ",".join(f"assertz({as_goal(parse_atom(fact))})" for fact in added)
            script.append(f":- compared(m{number}, [{changes}], [{','.join(pairs)}]).")
    return list(zip(keys, swipl(folder, "\n".join(script)), strict=True))


def test_random_programs_agree_with_clingo(tmp_path):
    cases = []
    for seed in SEEDS:
        rng, program = random.Random(seed), random_program(seed)
        if clingo_models(program) is not None:
            known = [s for s in read_program(program, "test")[0].signatures if s in GIVEN + DERIVED]
            added = [random_fact(rng, known) for _ in range(4)]
            added = [fact for fact in added if "k" not in fact or "#const" not in program]
            cases.append((program, [[], added[:1], added[1:]]))
    results = verdicts(tmp_path, cases)
    for (program, predicate, models, frozen), verdict in results:
        may_throw = models != 1 or frozen
        is_fine = verdict == "right" or (may_throw and verdict.startswith("throws(existence_error"))
        assert is_fine or "int_overflow" in verdict, f"{predicate}: {verdict} in\n{program}"
    assert sum(verdict == "right" for _, verdict in results) > 0.6 * len(results)
