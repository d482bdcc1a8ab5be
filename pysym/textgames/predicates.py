"""Things, actions and learned rules as ASP."""

from collections.abc import Iterable
from functools import cache, lru_cache

from pysym.induce.background import parsed
from pysym.logic.printer import is_name
from pysym.logic.program import Signature
from pysym.logic.terms import Literal, Rule, Struct, Term, Var, atom, holds, variable
from pysym.solvers import encodings
from pysym.textgames.cases import PAIR, RELATIONS, Thing, Trait, TraitTest, traits
from pysym.textgames.turns import Action, Verb

X, Y = Var("X"), Var("Y")
CHOOSER, FOLLOWER = PROGRAMS = ("choose_command", "follow_text")
ADVISED, ENABLES, INFORMS, AVOID = AIMS = ("advised", "enables", "informs", "avoid")
"""What rules may conclude of an action."""
CALLS_FOR, LIES_IN, ADJOINS, LEADS_TO = READINGS = ("calls_for", "lies_in", "adjoins", "leads_to")
"""What rules may conclude of a text."""
OPERATOR_HEADS = ("possible", "add", "del")
JOINED, HANDS_FULL = "joined", "hands_full"
OF_BOTH = (
    *("about", "names_all", "names_only", "names_site"),
    *("in_order", "spells", "enters", "fits_best"),
)
OF_CLAUSE, VALUES_OF_CLAUSE = (
    ("is_next", "is_fresh", "is_echo", "ends_sentence"),
    ("source", "under", "says", "said_before"),
)
OF_ACTION, VALUES_OF_ACTION = ("is_ready", "has_effect"), ("verb", "second")
TEXT_FACTS = {
    *((name, 1) for name in (*OF_CLAUSE, *OF_ACTION)),
    *((name, 2) for name in (*OF_BOTH, *VALUES_OF_CLAUSE, *VALUES_OF_ACTION)),
    (JOINED, 3),
    (HANDS_FULL, 0),
}
TURN_FACTS = {
    *((name, 1) for name in ("thing", "carried", "here", "unexplored", "option")),
    *((name, 2) for name in ("kind", "is_a", "word", "listed", "told", "at", "in_room")),
    *((name, 2) for name in ("way", "leads", "door_of", *(each.value for each in RELATIONS))),
}
"""What rules may read, besides the words that are predicates of one argument."""


@cache
def chooser_predicates(programs: tuple[str, ...] = PROGRAMS) -> frozenset[Signature]:
    """Those of the bundled encodings, whether or not they are replaced."""
    return parsed("".join(encodings.bundled(name).text for name in programs), CHOOSER).mentions


@lru_cache(maxsize=1 << 12)
def is_free(name: str) -> bool:
    """Whether a word of the game may be a predicate, with no meaning of its own in a program."""
    reserved = {"command", *(name for name, _ in (*TURN_FACTS, *chooser_predicates((CHOOSER,))))}
    return is_name(name, "prolog") and is_name(name) and name not in reserved


def is_operator(rule: Rule) -> bool:
    """Whether the rule is a precondition or an effect. A game may have the verb `add` too."""
    name, args = rule.head
    has_cause = any(each.atom.signature == ("applied", 1) for each in rule.body)
    return name in OPERATOR_HEADS and len(args) == 1 and (has_cause or name == "possible")


def action_term(verb: str, things: tuple[Term, ...]) -> Struct:
    """An action as an atom, such as `take(apple)`, or `command(move,rug)` if the verb is taken."""
    return Struct(verb, things) if is_free(verb) else Struct("command", (verb, *things))


def read_action(term: Term) -> Action:
    """The inverse of `action_term`."""
    if not isinstance(term, Struct):
        return Action(str(term))
    args = tuple(map(str, term.args))
    if term.name == "command" and args:
        return Action(args[0], args[1:])
    return Action(term.name, args)


def conclusion(head: Struct) -> Struct:
    """What a rule's head says: an action, such as `insert(a,b)`, stands for the advice to do it."""
    return head if head.name in (*AIMS, *READINGS) and head.args else atom(ADVISED, head)


def bridge(verb: Verb) -> Rule:
    """The rule that draws the `conclusion` in plain clingo."""
    term = action_term(verb[0], (X, Y)[: verb[1]])
    return Rule(conclusion(term), (Literal(term),))


def trait_atom(trait: Trait, thing: Term, verbs: frozenset[Verb]) -> Struct:
    """A word becomes a predicate, as in `apple(X)`, only if that cannot mean anything else."""
    family, value = trait
    if family == "state":
        return atom(value, thing)
    if family not in ("class", "adjective"):
        return atom(family, thing, value)
    name = value.replace(" ", "_").replace("-", "_")
    if is_free(name) and (name, 1) not in verbs:
        return atom(name, thing)
    return atom("is_a" if family == "class" else "word", thing, value)


@lru_cache(maxsize=1 << 12)
def thing_facts(thing: Thing, depth: int, verbs: frozenset[Verb]) -> tuple[Struct, ...]:
    """That it is a thing, and each of its traits."""
    known = [trait_atom(trait, thing.name, verbs) for trait in traits(thing, depth)]
    return atom("thing", thing.name), *known


def action_rule(aim: str, verb: Verb, tests: Iterable[TraitTest], verbs: frozenset[Verb]) -> Rule:
    """The rule that the verb is `advised`, or `informs`, where its things pass the tests."""
    names = {slot: trait.value for slot, trait, _ in tests if trait.family == "name"}
    args: tuple[Term, ...] = (names.get(0, X), names.get(1, Y))
    body = []
    for slot, trait, negated in tests:
        if slot == PAIR:
            body.append(Literal(atom(trait.value, *args), negated))
        elif trait.family != "name":
            body.append(Literal(trait_atom(trait, args[slot], verbs), negated))
    args = args[: verb[1]]
    bound = {arg for literal in body if not literal.negated for arg in literal.atom.args}
    guards = [holds("thing", arg) for arg in args if isinstance(arg, Var) and arg not in bound]
    head = action_term(verb[0], args)
    ordered = sorted([*guards, *body], key=lambda literal: literal.negated)
    return Rule(head if aim == ADVISED else atom(aim, head), tuple(ordered))


def enables_rule(step: Verb, goal: Verb, shared: Iterable[tuple[int, int]]) -> Rule:
    """The rule that one verb makes another possible. `shared` pairs the slots of one thing."""
    wanted, slots = (X, Y)[: goal[1]], dict(shared)
    args = tuple(wanted[slots[i]] if i in slots else variable(i) for i in range(step[1]))
    first, second = action_term(step[0], args), action_term(goal[0], wanted)
    return Rule(atom(ENABLES, first, second), (holds("option", second), holds("option", first)))
