"""Random ASP programs, and what plain clingo and plain swipl make of them."""

import random
import subprocess

import clingo

from pysym.logic.parser import parse_atom
from pysym.logic.prolog_text import write_facts

VALUES = [
    *("-7", "-2", "-1", "0", "0", "1", "1", "2", "2", "3", "4", "6", "a", "a", "b", "-a", "mod"),
    *('"a"', '"Zed"', '"m n"', '"é"', '"+"', '""', "#inf", "#sup", "()", "(1,)", "(1,2)", "(1,a)"),
    *("(1,2,3)", "(1,(2,3))", "((1,2),3)", "-(1,2)", "f(1)", "f(a)", "-f(2)", "g(1,2)", "k", "_u"),
]
GIVEN = [("p", 1), ("number", 1), ("e", 2), ("name", 2), ("-p", 1)]
DERIVED = [("q", 1), ("member", 2), ("table", 1), ("-q", 1), ("length", 2), ("ok", 0)]
COMPARISONS = ["=", "!=", "<", "<=", ">", ">="]


def random_fact(rng, signatures=GIVEN):
    name, arity = rng.choice(signatures)
    values = VALUES if rng.random() < 0.5 else VALUES[:15]
    return _atom(name, [rng.choice(values) for _ in range(arity)])


def random_program(seed):
    """Facts and safe rules, most of them stratified."""
    rng = random.Random(seed)
    lines = [f"{random_fact(rng, GIVEN[:4])}." for _ in range(rng.randint(8, 20))]
    lines += rng.sample(
        [
            "#const k=3.",
            "p(1..3;k).",
            "e(2*k,-k).",
            "-p(9).",
            "#show p/1.",
            "q(2).",
            "#external ok.",
        ],
        rng.randint(0, 3),
    )
    for level, (name, arity) in enumerate(DERIVED):
        for _ in range(rng.randint(0, 2)):
            lines.append(_Rules(rng, level).rule(name, arity))
    if rng.random() < 0.2:
        lines.append(f":- {_Rules(rng, len(DERIVED)).body()}, X = {rng.choice(VALUES)}.")
    if rng.random() < 0.1:
        lines.append("#program later. p(8). #program base.")
    return "\n".join(lines) + "\n"


def _atom(name, args):
    return f"{name}({','.join(args)})" if args else name


class _Rules:
    def __init__(self, rng, level):
        self.rng, self.bound, self.is_recursive = rng, [], False
        self.lower = GIVEN[:4] * 2 + GIVEN[4:] + DERIVED[:level] * 2
        self.own = DERIVED[level : level + 1]

    def rule(self, name, arity):
        body = self.body()
        make = (lambda: self.rng.choice(self.bound)) if self.is_recursive else self.term
        head = _atom(name, [make() for _ in range(arity)])
        form = self.rng.choices(["{}", "1 {{ {} }}", "{} ; {}"], [50, 1, 1])[0]
        return f"{form.format(head, head)} :- {body}."

    def body(self):
        parts = [self.binder("X")]
        if self.rng.random() < 0.5:
            parts.append(self.binder("Y"))
        parts += [self.test() for _ in range(self.rng.choice([0, 1, 1, 2]))]
        self.rng.shuffle(parts)
        return "; ".join(parts) + "; #true"

    def binder(self, variable):
        rng = self.rng
        if self.bound and not self.is_recursive and rng.random() < 0.4:
            text = f"{variable} = {self.aggregate() if rng.random() < 0.5 else self.term()}"
        else:
            is_own = self.own and self.own[0][1] and not self.bound and rng.random() < 0.15
            self.is_recursive |= bool(is_own)
            name, arity = rng.choice(self.own if is_own else [s for s in self.lower if s[1]])
            forms = ["{}"] * 14 + ["({},_)", "(1,{})", "f({})"]
            if not self.is_recursive:
                forms += ["2*{}", "{}+1", "3-{}*2", "-{}", "{}+0"]
            args = [rng.choice(forms).format(variable)]
            args += [rng.choice(["_", "_", *self.bound]) for _ in range(arity - 1)]
            rng.shuffle(args)
            text = _atom(name, args)
        self.bound.append(variable)
        return text

    def term(self, depth=2):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.6 or not depth:
            return rng.choice(self.bound) if rng.random() < 0.7 else rng.choice(VALUES)
        left, right = self.term(depth - 1), self.term(depth - 1)
        forms = ["({}+{})", "({}-{})", "({}*{})", "({}/{})", "({}\\{})", "({}+0)", "(-{})", "|{}|"]
        forms += ["({},{})", "f({})", "({}..{})", "({};{})", "({}&{})", "({}?{})", "({}^{})"]
        return rng.choice([*forms, "(~{})", "({}**2)", "(2**({}\\4))"]).format(left, right)

    def literal(self, blanks=True):
        rng = self.rng
        sign = rng.choice(["", "", "not ", "not ", "not not "])
        if rng.random() < 0.5:
            chain = [
                f"{rng.choice(COMPARISONS)} {self.term()}" for _ in range(rng.choice([1, 1, 2]))
            ]
            return f"{sign}{self.term()} {' '.join(chain)}"
        is_loop = self.own and rng.random() < 0.04
        name, arity = rng.choice(self.own if is_loop else self.lower)
        blank = ["_", "(1,_)", "f(_)"] if blanks else []
        return sign + _atom(name, [rng.choice([self.term()] * 6 + blank) for _ in range(arity)])

    def condition(self):
        """A condition that binds the local variable L, which the caller then drops."""
        name, arity = self.rng.choice([s for s in self.lower if s[1]])
        text = _atom(name, ["L", self.rng.choice(["_", *self.bound])][:arity])
        self.bound.append("L")
        return f"{text}, {self.literal()}" if self.rng.random() < 0.3 else text

    def aggregate(self):
        elements = []
        for _ in range(self.rng.choice([1, 1, 2])):
            condition = self.condition()
            terms = self.rng.choice(["L", "L", "1,L", self.term()])
            elements.append(f"{terms} : {condition}")
            self.bound.pop()
        function = self.rng.choice(["count", "sum", "sum+", "min", "max"])
        return f"#{function} {{ {' ; '.join(elements)} }}"

    def test(self):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.65:
            return self.literal()
        if roll < 0.85:
            left = rng.choice(["", f"{self.term(1)} {rng.choice(COMPARISONS)} "])
            right = f"{rng.choice(COMPARISONS)} {self.term(1)}"
            return f"{rng.choice(['', '', 'not '])}{left}{self.aggregate()} {right}"
        condition = self.condition()
        text = f"{self.literal(blanks=False)} : {condition}"
        if roll > 0.95:
            text = f"1 {{ {rng.choice(['', 'not '])}p({self.term(1)}) : {condition} }} 2"
        self.bound.pop()
        return text


def clingo_models(program):
    """Up to two answer sets, as sets of atoms; None if clingo refuses the program."""
    control = clingo.Control(["--models=2", "--warn=none"], lambda code, message: None)
    try:
        control.add(program)
        control.ground()
    except RuntimeError:
        return None
    with control.solve(yield_=True) as models:
        return [{parse_atom(str(each)) for each in model.symbols(atoms=True)} for model in models]


def as_goal(atom):
    return write_facts([atom]).rstrip()[:-1]


def swipl(folder, script):
    """What a script prints. Loading a file must raise no warning."""
    (folder / "script.pl").write_text(f":- encoding(utf8).\n{script}\n", encoding="utf-8")
    command = ["swipl", "-q", "-g", "true", "-t", "halt", "script.pl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert not done.stderr, done.stderr
    return done.stdout.splitlines()


COMPARE = r"""
:- style_check(-singleton).
compared(Module, Changes, Cases) :-
    forall(member(Change, Changes), Module:Change),
    forall(member(Goal-Wanted, Cases),
           ( catch(verdict(Module, Goal, Wanted, Verdict), error(E, _), Verdict = throws(E)),
             print(Verdict), nl )).
verdict(Module, Goal, Wanted, Verdict) :-
    findall(Goal, Module:Goal, All), sort(All, Found),
    (   \+ ( is_list(Wanted), sort(Wanted, Found) )
    ->  Verdict = wrong(Found)
    ;   partly_bound(Goal, Wanted, Call),
        findall(Call, Module:Call, Some), findall(Call, member(Call, Wanted), Those),
        \+ ( sort(Some, Set), sort(Those, Set) )
    ->  Verdict = wrong(Call)
    ;   Verdict = right
    ).
partly_bound(Goal, Wanted, Goal) :-
    ( member(Goal, Wanted)
    ; term_variables(Goal, Places), member(Place, Places),
      member(Place, [0, 1, 2, a, -a, "a", 'Zed', (1,2), (1,_), f(_), (1,2,3)])
    ).
"""
