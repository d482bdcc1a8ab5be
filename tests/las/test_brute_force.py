"""`induce` against every program of small random tasks, each solved in plain clingo."""

from itertools import combinations, product
from random import Random
from typing import NamedTuple

import clingo
import pytest

from pysym.deadline import Deadline
from pysym.las.directives import read_las
from pysym.las.learning import induce
from pysym.logic.printer import format_rule
from pysym.solvers.asp_source import Source

KINDS = ("listed", "ilasp", "choices", "fastlas")
MAX_COST = 5


class Case(NamedTuple):
    name: str
    positive: bool
    includes: list[str]
    excludes: list[str]
    context: str
    weight: int | None

    def __str__(self):
        label = f"{self.name}@{self.weight}" if self.weight else self.name
        sets = (", ".join(self.includes), ", ".join(self.excludes), self.context)
        return f"#{'pos' if self.positive else 'neg'}({label}, {{%s}}, {{%s}}, {{%s}})." % sets


class RandomTask:
    """Over the predicates a, b, c, p and q, with no argument or with one from `t(1..2)`."""

    def __init__(self, kind, seed):
        self.random = random = Random(f"{kind} {seed}")
        self.unary, self.is_plain = random.random() < 0.4, random.random() < 0.35
        self.background = "\n".join(["t(1..2).", *self.statements(random.randint(0, 4))])
        self.bias, self.rules = self.listed() if kind == "listed" else self.modes(kind)
        planted = random.sample(self.rules, min(len(self.rules), random.randint(1, 2)))
        planted = " ".join(rule_text(*rule[:2]) for rule in planted)
        self.examples = [self.example(f"e{n}", planted) for n in range(random.randint(1, 6))]

    def __str__(self):
        return "\n".join([self.background, *self.bias, *map(str, self.examples)])

    def atom(self, names="abcpq"):
        return self.random.choice(names) + ("(X)" if self.unary else "")

    def ground(self, names):
        return [f"{n}({x})" for n in names for x in (1, 2)] if self.unary else list(names)

    def body(self, least=0, names="abcpq"):
        count = self.random.randint(least, 2)
        literals = [self.random.choice(["", "", "not "]) + self.atom(names) for _ in range(count)]
        return [*literals, "t(X)"] if self.unary else literals

    def head(self, names="abcpq"):
        first, second = self.atom(names), self.atom(names)
        choices = [f"{{ {first} }}", f"1 {{ {first} ; {second} }} 1", f"{{ {first} ; {second} }} 1"]
        return self.random.choice([first, first, first, "", self.random.choice(choices)])

    def statements(self, count):
        for _ in range(count):
            if self.is_plain:
                head = self.random.choice("bc")
                yield rule_text(self.atom(head), self.body(1, "a" if head == "b" else "abp"))
                continue
            head = self.random.choice([self.head(), self.head(), f"{{ {self.atom('abc')} }}"])
            body = self.body(0 if head else 1)
            if self.random.random() < 0.25:
                body.append(self.aggregate())
            if self.random.random() < 0.1:
                head = self.random.choice([f"-{self.atom()}", f"{self.atom()} ; {self.atom()}"])
            yield rule_text(head, body)

    def aggregate(self):
        a, b, c = self.random.sample(self.ground("abcpq"), 3)
        return self.random.choice(
            [
                f"1 {{ {a} ; {b} ; {c} }} 1",
                f"2 {{ {a} ; {b} ; not {c} }}",
                f"not 2 {{ {a} ; {b} ; {c} }}",
                f"#sum {{ 2 : {a} ; -1 : {b} }} > 0",
                f"not not {a}",
                f"{a} : {b}",
            ]
        )

    def listed(self):
        rules = {}
        for _ in range(self.random.randint(2, 7)):
            head = self.head("ppqqa")
            rules[head, tuple(self.body(0 if head else 1))] = self.random.randint(1, 3)
        bias = [f"{cost} ~ {rule_text(*rule)}" for rule, cost in rules.items()]
        return bias, [(*rule, cost) for rule, cost in rules.items()]

    def modes(self, kind):
        random, argument = self.random, "(X)" if self.unary else ""
        heads = random.sample("pq", random.randint(1, 2)) if kind != "choices" else ["p"]
        names = random.sample("abc" if kind == "fastlas" else "abcpq", random.randint(2, 3))
        mode = "(var(t))" if self.unary else ""
        bias = [f"#mode{'ha' if kind == 'choices' else 'h'}({name}{mode})." for name in heads]
        bias += [f"#modeb({name}{mode})." for name in names]
        bias.append(f"#maxv(1). #maxbl(2). #max_penalty({MAX_COST}).")
        forms = [name + argument for name in heads]
        if kind == "fastlas":
            bias += [f"#modeb(not {name}{mode})." for name in names]
        elif kind == "choices":
            forms = [f"{low} {{ {forms[0]} }} {high}" for low, high in ((0, 1), (1, 1), (0, 0))]
        rules = []
        for head, size in product([*forms, ""] if kind != "fastlas" else forms, range(3)):
            for chosen in combinations(names, size):
                for signs in product(["", "not "], repeat=size):
                    body = [f"{s}{name}{argument}" for s, name in zip(signs, chosen, strict=True)]
                    if kind == "fastlas":
                        rules.append((head, [*body, "t(X)"] if self.unary else body, 1 + size))
                    elif (head or body) and ("" in signs or not self.unary):
                        rules.append((head, body, bool(head) + size))
        return bias, rules

    def example(self, name, planted):
        random = self.random
        facts = [f"{each}." for each in self.ground("abc") if random.random() < 0.35]
        context = " ".join([*facts, *self.statements(random.choice([0, 0, 1]))])
        said = random.sample(self.ground("cpq" if self.is_plain else "abcpq"), random.randint(1, 3))
        models = answer_sets(f"{self.background} {planted} {context}")
        true = random.choice(models) if models else set()
        if random.random() < 0.35:
            true = true ^ {said[0]}
        includes, excludes = [a for a in said if a in true], [a for a in said if a not in true]
        case = Case(name, True, includes, excludes, context, random.choice([None, None, 1, 2, 4]))
        is_right = random.random() < 0.9
        return case._replace(positive=self.extended(planted, case) == is_right)

    def program(self, rules, case):
        demands = [f":- not {a}." for a in case.includes] + [f":- {a}." for a in case.excludes]
        return "\n".join([self.background, rules, case.context, *demands])

    def extended(self, rules, case):
        return bool(answer_sets(self.program(rules, case)))

    def missed(self):
        """For each program within the limit on cost, its cost and the examples that it misses."""
        costs = {f"pick({n})": cost for n, (_, _, cost) in enumerate(self.rules)}
        picks = f"{{ {' ; '.join(costs)} }}. #show pick/1."
        if any("max_penalty" in line for line in self.bias):
            elements = " ; ".join(f"{cost},{pick} : {pick}" for pick, cost in costs.items())
            picks += f" :- #sum {{ {elements} }} > {MAX_COST}."
        rules = [rule_text(h, [*b, f"pick({n})"]) for n, (h, b, _) in enumerate(self.rules)]
        programs = (self.program(" ".join([picks, *rules]), case) for case in self.examples)
        extending = [set(answer_sets(program, "--project")) for program in programs]
        for picked in answer_sets(picks):
            outcomes = zip(self.examples, extending, strict=True)
            missed = [case for case, those in outcomes if (picked in those) != case.positive]
            yield sum(map(costs.get, picked)), missed


def rule_text(head, body):
    return f"{head} :- {', '.join(body)}." if body else f"{head}."


def answer_sets(program, *options):
    control = clingo.Control(["0", "--warn=none", *options])
    control.add("base", [], program)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        return [frozenset(map(str, model.symbols(shown=True))) for model in models]


def check(task, prove):
    found = induce(read_las([Source("random.las", str(task))]), prove, Deadline(20))
    programs = list(task.missed())
    scores = [
        cost + sum(case.weight for case in missed)
        for cost, missed in programs
        if all(case.weight for case in missed)
    ]
    text = " ".join(format_rule(rule) for rule, _ in found.rules)
    story = f"{task}\n% learned {text} {found[1:]}; the least score is {min(scores, default=None)}"
    if found.conflict:
        hard = {case.name for case in task.examples if not case.weight}
        assert hard.issuperset(found.conflict), story
        assert all({c.name for c in missed} & {*found.conflict} for _, missed in programs), story
        return
    missed = [case for case in task.examples if task.extended(text, case) != case.positive]
    assert all(case.weight for case in missed), story
    score = sum(cost for _, cost in found.rules) + sum(case.weight for case in missed)
    assert score >= min(scores, default=score + 1), story
    assert score == min(scores) or not found.proved, story


@pytest.mark.parametrize("kind", KINDS)
def test_programs_proofs_and_conflicts_agree_with_brute_force(kind):
    for seed in range(6):
        check(RandomTask(kind, seed), prove=bool(seed % 2))
