"""Things, actions and learned rules as ASP."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple, Self

from pysym.logic.printer import format_rule, is_name
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds, variable
from pysym.solvers import encodings
from pysym.textgames.cases import PAIR, Law, Test, Trait
from pysym.textgames.knowledge import Knowledge, Link, Signature
from pysym.textgames.lexicon import is_adjective

X, Y = Var("X"), Var("Y")
_FAMILIES = (
    "kind",
    "listed",
    "told",
    "word",
    "is_a",
    "command",
    "thing",
    "carried",
    "at",
    "in_room",
)
_MARKS = ("unexplored", "found_at", "in_name_of", "in_gloss_of", "used_with")


@cache
def chooser_code() -> str:
    """`choose_command.lp` without what only a reader needs, since it is parsed at every turn."""
    return re.sub(r"%.*|#defined.*", "", encodings.encoding("choose_command"))


@cache
def _reserved() -> frozenset[str]:
    code = chooser_code()
    return frozenset([*re.findall(r"(\w+)\(", code), *_FAMILIES, *_MARKS]) - {"go", "open"}


def action_term(verb: str, things: tuple[Term, ...]) -> Struct:
    plain = is_name(verb, "prolog") and is_name(verb) and verb not in _reserved()
    return Struct(verb, things) if plain else Struct("command", (verb, *things))


class Writer(NamedTuple):
    """A word becomes a predicate, as in `apple(X)`, only if that cannot mean anything else."""

    taken: frozenset[str]

    @classmethod
    def beside(cls, verbs: Iterable[Signature]) -> Self:
        return cls(_reserved() | {verb for verb, arity in verbs if arity == 1})

    def trait(self, trait: Trait, thing: Term) -> Struct:
        family, value = trait
        if family == "state":
            return atom(value, thing)
        if family not in ("class", "adjective"):
            return atom(family, thing, value)
        name = re.sub("[ -]", "_", value)
        if is_name(name, "prolog") and is_name(name) and name not in self.taken:
            return atom(name, thing)
        return atom("is_a" if family == "class" else "word", thing, value)

    def read_trait(self, predicate: str) -> Trait | None:
        """The trait that a predicate of one argument stands for, if any."""
        if predicate in self.taken or not is_name(predicate, "prolog"):
            return None
        word = predicate.replace("_", " ")
        return Trait("adjective" if is_adjective(word) else "class", word)

    def law(self, law: Law, scouting: bool = False) -> Rule:
        args: list[Term] = list((X, Y)[: law.arity])
        for test in law.tests:
            if test.trait.family == "name":
                args[test.slot] = test.trait.value
        body = [self._literal(test, args) for test in law.tests if test.trait.family != "name"]
        bound = {arg for literal in body if not literal.negated for arg in literal.atom.args}
        guards = [holds("thing", arg) for arg in args if isinstance(arg, Var) and arg not in bound]
        head = action_term(law.verb, tuple(args))
        ordered = sorted([*guards, *body], key=lambda literal: literal.negated)
        return Rule(atom("informs", head) if scouting else head, tuple(ordered))

    def _literal(self, test: Test, args: list[Term]) -> Literal:
        if test.slot == PAIR:
            return Literal(atom(test.trait.value, *args), test.negated)
        return Literal(self.trait(test.trait, args[test.slot]), test.negated)

    def verb_program(self, verb: Signature, knowledge: Knowledge) -> str:
        """The learned rules that bear on one verb."""
        links = tuple(link for link in knowledge.links if link.goal == verb)
        laws, scouting = knowledge.laws.get(verb, ()), knowledge.scouting.get(verb, ())
        return _verb_program(self, tuple(laws), links, tuple(scouting))


@lru_cache(maxsize=256)
def _verb_program(
    writer: Writer, laws: tuple[Law, ...], links: tuple[Link, ...], scouting: tuple[Law, ...]
) -> str:
    rules = [*map(writer.law, laws), *map(link_rule, links)]
    rules += [writer.law(law, scouting=True) for law in scouting]
    return "\n".join(map(format_rule, rules))


@lru_cache(maxsize=256)
def bridge(verb: Signature) -> str:
    """The rule by which `insert(a,b)`, once derived, advises that action."""
    term = action_term(verb[0], (X, Y)[: verb[1]])
    return format_rule(Rule(atom("advised", term), (Literal(term),)))


def link_rule(link: Link) -> Rule:
    wanted = (X, Y)[: link.goal[1]]
    shared = dict(link.shared)
    args = tuple(wanted[shared[i]] if i in shared else variable(i) for i in range(link.step[1]))
    step, goal = action_term(link.step[0], args), action_term(link.goal[0], wanted)
    return Rule(atom("enables", step, goal), (holds("option", goal), holds("option", step)))
