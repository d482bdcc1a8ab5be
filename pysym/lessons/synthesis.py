"""From episodes to rules: saturate them with the library, search, write the rules, and score."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pysym.core import bits
from pysym.core.candidates import Candidate
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.induce.bias import ConditionBias, read_bias
from pysym.lessons import standard_rules
from pysym.lessons.answer_search import AnswerSearch, answer_bits
from pysym.lessons.answering import GUESS, Derivation, number_of
from pysym.lessons.arrays import MAX_CHOICES, EpisodeArrays, Role, Saturated
from pysym.lessons.choice_tests import AnswerRule, operations
from pysym.lessons.episode_facts import ABDUCED, HEAD
from pysym.lessons.episode_reader import EpisodeReader, Graded
from pysym.lessons.held_out import REFUTED
from pysym.lessons.rule_writer import RuleWriter, gloss
from pysym.logic.printer import format_facts
from pysym.logic.terms import Struct, Term, atom
from pysym.solvers import asp_excerpts, asp_source, encodings

_CONDITIONS = ("some", "meets", "within", "less", "highest", "lowest")
_OPERATIONS = "const both except size shift where unless under over top bottom total + - * gap"


def prepared(
    examples: Sequence[Graded],
    saturated: Sequence[Sequence[Struct]],
    effort: float,
    rng: random.Random,
    deadline: Deadline,
) -> AnswerSearch:
    """The search for a list of rules for these episodes, given all their facts."""
    names = sorted({fact.name for facts in saturated for fact in facts})
    origins = {name: "abduced" if name in ABDUCED else "given" for name in names}
    origins |= dict.fromkeys(asp_excerpts.shown_names(encodings.source("lessons")), "library")
    bias = _bias(origins)
    listed = {row.field for each in examples for row in each.episode.rows if row.listed}
    roles = {}
    for table in (each for each in bias.others if each.name == "table"):
        match table.args:
            case (str(name), int(cost)) if cost >= 0:
                tagged = name in ("item", HEAD) or origins.get(name) in ("library", "abduced")
                roles[name] = Role(cost, tagged, name in listed)
            case _:
                raise InputError(f"lesson_bias.lp: {table} must be table(Predicate,Size)")
    usable = {"choice", *roles} - {"cell", "node"}
    # The head of a field that has one shape is a column of its own table already.
    shapes = {(row.field, len(row.words)) for e in examples for row in e.episode.rows}
    varied: set[Term] = {name for name, n in Counter(name for name, _ in shapes).items() if n > 1}

    def is_usable(fact: Struct) -> bool:
        return fact.name in usable and (fact.name != HEAD or fact.args[0] in varied)

    cases = [
        _case(example, filter(is_usable, facts), rng)
        for example, facts in zip(examples, saturated, strict=True)
    ]
    return AnswerSearch(EpisodeArrays(cases, roles), bias, effort, deadline)


def written(
    chosen: Sequence[Candidate[AnswerRule]], adopted: Sequence[ScoredRule]
) -> list[ScoredRule]:
    """The rules in ASP, numbered after the adopted ones and with helpers of other names.

    A rule shares its bits with its helpers.
    """
    numbers = [number_of(each.rule) for each in adopted]
    last = max((number for number in numbers if isinstance(number, int)), default=0)
    writer, rules = RuleWriter({arg for each in adopted for arg in each.rule.head.args[:1]}), []
    for number, (rule, cost, *_) in enumerate(chosen, last + 1):
        if not (rule.guess and GUESS in numbers):
            main, *helpers = writer.rules(number, rule)
            share = cost / (1 + len(helpers))
            rules.append(ScoredRule(main, share, None, None, gloss(rule)))
            rules += [ScoredRule(helper, share, None, None) for helper in helpers]
    return rules


def scored(
    theory: Theory,
    adopted: int,
    examples: Sequence[Graded],
    runs: Sequence[Derivation],
    is_refuted: bool,
) -> Theory:
    """The theory with the figures of clingo's runs on the first of the examples.

    All but the first `adopted` rules are dropped if luck could have done as well, or if
    held-out episodes have refuted them.
    """
    kept, notes = theory.rules[:adopted], theory.notes
    if not runs:
        note = "The time limit passed before the program was scored, so the reasoner abstains."
        return replace(theory, rules=kept, notes=(note,))
    if len(runs) < len(examples):
        notes += (
            f"There was time to score only the first {len(runs)} of {len(examples)} episodes.",
        )
    marks = [
        (len(each.choices), run.rule, run.answer == each.answer)
        for run, each in zip(runs, examples, strict=False)
    ]
    rules, theirs = theory.rules, {number_of(each.rule) for each in kept} - {None}
    open_marks = [each for each in marks if each[1] not in theirs]
    is_lucky = open_marks and not _beats_luck(rules[adopted:], open_marks)
    if is_lucky or is_refuted:
        rules, marks = kept, [(size, by, ok and by in theirs) for size, by, ok in marks]
        where = " where no adopted rule decides" if kept else ""
        why = "No program compresses these answers" if is_lucky else REFUTED
        notes = (f"{why}, so the reasoner abstains{where}.", *notes)
    tally, uses = Counter(each[1:] for each in marks), Counter(number_of(r.rule) for r in rules)
    counted = []
    for each in rules:
        if (number := number_of(each.rule)) is not None and uses[number] == 1:
            each = each._replace(support=tally[number, True], errors=tally[number, False])
        counted.append(each)
    right = sum(ok for _, _, ok in marks)
    price = bits.exception(len(marks), max(size for size, _, _ in marks))
    return replace(
        theory,
        rules=tuple(counted),
        notes=notes,
        data_bits=price * (len(marks) - right),
        raw_bits=price * len(marks),
        figures={"episodes": len(marks), "training_accuracy": right / len(marks)},
    )


def _beats_luck(
    rules: Sequence[ScoredRule], marks: Sequence[tuple[int, Term | None, bool]]
) -> bool:
    sizes, deciders, right = zip(*marks, strict=True)
    places = {number_of(each.rule): place for place, each in enumerate(rules, 1)} | {None: 0}
    cost = answer_bits(sizes, [places.get(by, 1) for by in deciders], right)
    margin = _bias({}).price("margin")
    return cost + sum(each.bits for each in rules) <= sum(map(bits.choice, sizes)) - margin


def _bias(origins: Mapping[str, str]) -> ConditionBias:
    """`asp/lesson_bias.lp`, given the origin of each predicate."""
    facts = format_facts(atom("predicate", *pair) for pair in origins.items())
    bias = read_bias("lesson_bias", facts).refuse_unknown(_CONDITIONS)
    if unknown := operations(bias) - {*_OPERATIONS.split(), "cases", "guess"}:
        raise InputError(f"lesson_bias.lp: there is no operation {min(map(str, unknown))}")
    return bias


def saturate(
    reader: EpisodeReader,
    examples: Sequence[Graded],
    primitives: Sequence[asp_source.Source],
    deadline: Deadline,
) -> list[list[Struct]]:
    """Each episode's facts, with all that the library and the primitives derive from them."""
    named = set(asp_source.predicates(primitives, deadline)) if primitives else set()
    named -= standard_rules.bundled_predicates() - standard_rules.INPUTS
    shown = "".join(f"#show {name}/{arity}." for name, arity in sorted(named))
    program, found = [*primitives, encodings.source("lessons")], []
    for example in deadline.watch(examples):
        facts = reader.facts(example.episode, example.choices)
        if primitives or len(facts) > standard_rules.FEW_FACTS:
            facts += asp_source.consequences(program, shown + format_facts(facts), deadline)
        else:
            facts += encodings.consequences("lessons", format_facts(facts))
        found.append(facts)
    return found


def _case(example: Graded, facts: Iterable[Struct], rng: random.Random) -> Saturated:
    _, choices, answer = example
    if len(choices) > MAX_CHOICES:
        kept = {answer, *rng.sample([c for c in choices if c != answer], MAX_CHOICES - 1)}
        choices = [choice for choice in choices if choice in kept]
    return Saturated(list(facts), choices, answer)
