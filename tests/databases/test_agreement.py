"""The program is the model: Python, plain clingo and SQLite agree, before and after an edit."""

import random

import numpy as np
import pytest

import pysym
from pysym.databases.aggregation import JoinAggregates
from pysym.databases.features import Extreme, FeatureBound, Total
from pysym.databases.joins import Members
from pysym.databases.model import DatabaseList
from pysym.databases.proposals import ProposedFeature
from pysym.databases.routes import JoinBias, routes_down
from pysym.databases.solve import solve_database
from pysym.databases.sql import to_sql
from pysym.databases.task import DatabaseTask
from pysym.databases.writing import to_literals
from pysym.deadline import NEVER
from pysym.induce.targets import Classes
from pysym.logic.printer import format_rule
from pysym.logic.terms import Rule, Var, atom
from pysym.tables.question import RowQuestion

VISIT = 'child(R,"visit; DROP",patient,A)'


@pytest.fixture(scope="module")
def learned(clinic):
    return solve_database(clinic, target="patient.outcome", detail=np.inf, hold_out=False)


@pytest.fixture(scope="module")
def conditions(clinic):
    """A threshold on every kind of feature that the search can propose, along every route."""
    training = DatabaseTask(clinic, RowQuestion("patient.outcome"))
    database, rows, bias, found = training.table.database, training.table.rows, JoinBias.read(), []
    target, dice = Classes(training.labels, 3), random.Random(0)
    for route in routes_down(database, bias):
        members = Members(database, route, rows)
        join = JoinAggregates(members, target, bias, 0, NEVER)
        proposals = list(join.first(rows, training.labels * 1.0, 30))
        counts = [p for p in proposals if isinstance(p.feature, Total) and not p.feature.summand]
        for parent in dice.sample(counts, 3):
            proposals += [*join.narrower(parent, rows, 3), *join.sums(parent, rows)]
        for feature, *_ in [*proposals, ProposedFeature(Total(route), 0)]:
            values = members.values(feature)
            if len(known := values[~np.isnan(values)]):
                make = Extreme.bound if isinstance(feature, Extreme) else FeatureBound.at
                limit, below = dice.choice(known.tolist()), dice.random() < 0.5
                if 0.1 < np.mean(values < limit if below else values >= limit) < 0.5:
                    found.append(make(feature, limit, below))
    return found


def with_rules(theory, text):
    return DatabaseList.from_theory(theory).adopt(text).theory


def test_a_learned_list_runs_alike_everywhere_and_comes_back_from_its_file(
    learned, agree, clinic, other_clinic, tmp_path
):
    assert len({each.rule for each in agree(learned, clinic)}) == len(learned.rules) > 3
    learned.export(tmp_path / "m.json")
    again = DatabaseList.load(tmp_path / "m.json")
    assert str(again.theory) == str(learned)
    assert str(again.adopt((tmp_path / "m.lp").read_text()).theory) == str(learned)
    agree(again.theory, other_clinic)


@pytest.mark.parametrize("seed", range(5))
def test_any_conditions_run_alike_everywhere(seed, learned, conditions, agree, other_clinic):
    dice, rules = random.Random(seed), []
    for number in range(1, 9):
        body = to_literals(dice.sample(conditions, 2 - number // 5))
        rules.append(format_rule(Rule(atom("rule", number, Var("R"), "home"), body)))
    theory = with_rules(learned, "\n".join(rules))
    assert str(with_rules(theory, str(theory))) == str(theory)
    assert len({each.rule for each in agree(theory, other_clinic)}) > 3


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"{VISIT}, word(A,note,fièvre)".replace("fièvre", '"fièvre"'), 'has (note has "fièvre")'),
        (f"row(R), #max {{ N : {VISIT}, number(A,pulse,N) }} > 90", "has (pulse >= 91)"),
        (f"row(R), #min {{ N : {VISIT}, scaled(A,fee,2,N) }} >= 29", "no visit; DROP has (fee <"),
        (f"row(R), 2 <= #count {{ A : {VISIT} }} <= 3", "there are fewer than 4 visit; DROP"),
        (f"row(R), N = #count {{ A : {VISIT} }}, N > 3", "there are at least 4 visit; DROP"),
        (f'{VISIT}, number(A,"number of dose",0)', "number of dose < 1"),
        ("missing(R,carer)", "carer is missing"),
        ('parent(R,carer,A), number(A,"Age",N), N < 60', "carer.Age < 60"),
        ('parent(R,"building,floor",A), not value(A,"O\'Brien\'s \\"wing\\"",x)', "ward.O'Brien's"),
        (
            f"{VISIT}, day(A,day,N), day(R,admitted,M), N-M > 20",
            "from Patient.admitted to day >= 21",
        ),
        (
            f"{VISIT}, parent(R,carer,C), day(A,day,N), day(C,admitted,M), N > M",
            "from carer.admitted to day >= 1",
        ),
        ('scaled(R,weight,1,N), scaled(R,"Age",1,M), N-2*M >= -305', "weight - 2 * Age >= -30.5"),
    ],
)
def test_an_edit_binds_and_is_put_in_words(body, words, learned, agree, clinic):
    theory = with_rules(learned, f"rule(1,R,home) :- {body}.")
    assert words in theory.rules[0].gloss
    assert {each.rule for each in agree(theory, clinic)} == {1, 2}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("value(R,outcome,home)", "no column outcome"),
        ("number(R,id,N), N > 3", "no column id"),
        ("number(R,carer,N), N > 3", "is a key"),
        ("child(R,dose,visit,A)", "has no such key"),
        (f"{VISIT}, number(A,puls,N), N > 3", "did you mean pulse"),
        (f"{VISIT}, child(A,dose,visit,B), child(A,dose,visit,C)", "one chain"),
        (f"row(R), #count {{ N : {VISIT}, number(A,pulse,N) }} > 1", "must list the rows A"),
        (f"row(R), #sum {{ N : {VISIT}, number(A,pulse,N) }} > 1", "must list the rows A"),
    ],
)
def test_an_edit_that_would_not_run_as_written_is_refused(body, cause, learned):
    with pytest.raises(pysym.InputError, match=cause):
        with_rules(learned, f"rule(1,R,home) :- {body}.")


def test_a_helper_is_run_by_clingo_and_written_in_sql(learned, agree, clinic):
    theory = with_rules(
        learned,
        f"""rule(1,R,home) :- {VISIT}, heavy(A), not slow(A).
        heavy(V) :- child(V,dose,visit,D), number(D,mg,2).
        heavy(V) :- number(V,fee,N), N > 100.
        slow(V) :- number(V,pulse,N), N < 70.""",
    )
    assert "heavy(visit; DROP)" in theory.rules[0].gloss
    assert {each.rule for each in agree(theory, clinic)} == {1, 2}


def test_a_recursive_helper_runs_but_has_no_sql(learned, agree, clinic):
    theory = with_rules(
        learned,
        """rule(1,R,home) :- frail(R).
        frail(P) :- row(P), number(P,"Age",N), N > 60.
        frail(P) :- row(P), parent(P,carer,C), frail(C).""",
    )
    assert {each.rule for each in agree(theory, clinic, sql=False)} == {1, 2}
    with pytest.raises(pysym.InputError, match="recursion"):
        to_sql(theory)


def test_another_way_to_choose_among_the_rules_binds(learned, agree, clinic, replaced):
    text = f"rule(1,R,home) :- row(R).\nrule(2,R,home) :- {VISIT}."
    with replaced("first_match", old="M < N", new="M > N"):
        theory = with_rules(learned, text)
        assert {each.rule for each in agree(theory, clinic, sql=False)} == {1, 2}
