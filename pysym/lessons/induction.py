"""From examples to a theory: saturate the library, search, and write the rules down."""

import random
import re
from collections.abc import Sequence

from pysym.core.theory import ScoredRule
from pysym.deadline import Deadline
from pysym.lessons import program
from pysym.lessons.facts import ABDUCED
from pysym.lessons.reader import Example, Reader
from pysym.lessons.search import Search
from pysym.lessons.tables import MAX_CHOICES, Case, Role, World
from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct
from pysym.solvers import asp, asp_source, encodings

SEARCH_EPISODES = 120
"""The search looks at no more than these; the program is then scored on all."""
SEARCH_WORDS = 40_000
"""Nor at many more words than these."""


def induce(
    reader: Reader,
    examples: Sequence[Example],
    primitives: Sequence[asp_source.Source],
    effort: float,
    seed: int,
    deadline: Deadline,
) -> tuple[tuple[ScoredRule, ...], str]:
    """The rules, with their bits but not yet their support, and the background that they need."""
    rng, library = random.Random(seed), encodings.encoding("lessons")
    words = sum(1 for each in deadline.watch(examples) for _ in each.episode.words()) / len(
        examples
    )
    room = min(SEARCH_EPISODES, max(int(SEARCH_WORDS / (words + 1)), 30))
    if len(examples) > room:
        examples = rng.sample(examples, room)
    named = asp_source.predicates(primitives, deadline) if primitives else []
    shown = library + "".join(f"#show {name}/{arity}." for name, arity in named)
    cases = []
    for example in deadline.watch(examples):
        facts = reader.facts(example.episode, example.choices)
        if primitives:
            facts += asp_source.consequences(primitives, shown + format_facts(facts), deadline)
        else:
            facts += asp.consequences(shown + format_facts(facts))
        cases.append(_case(example, facts, rng))

    roles = {name: Role(tagged=True) for name in ("item", *ABDUCED)}
    roles |= {name: Role(1, tagged=True) for name in re.findall(r"#show (\w+)/", library)}
    roles |= {r.field: Role(listed=True) for e in examples for r in e.episode.rows if r.listed}
    found = Search(World(cases, roles), effort, deadline).run()

    writer, rules = program.Writer(), []
    for number, (clause, cost, _, _) in enumerate(found.rules, 1):
        main, *helpers = writer.rules(number, clause)
        rules.append(ScoredRule(main, cost, 0, 0, program.gloss(clause)))
        rules += [ScoredRule(helper, 0, 0, 0) for helper in helpers]
    own = asp_source.labelled(primitives)
    return tuple(rules), program.background([scored.rule for scored in rules], own)


def _case(example: Example, facts: Sequence[Struct], rng: random.Random) -> Case:
    _, choices, answer = example
    if len(choices) > MAX_CHOICES:
        kept = {answer, *rng.sample([c for c in choices if c != answer], MAX_CHOICES - 1)}
        choices = [choice for choice in choices if choice in kept]
    return Case([fact for fact in facts if fact.name not in ("cell", "node")], choices, answer)
