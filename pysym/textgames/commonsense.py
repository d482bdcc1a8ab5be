"""What the user wrote, a background and rules: checking it, and solving it in the child."""

from collections.abc import Iterable, Set

from pysym import wordnet
from pysym.errors import InputError
from pysym.induce.background import parsed, undefined
from pysym.logic.printer import format_facts
from pysym.logic.program import Signature, atoms, subterms
from pysym.logic.terms import Rule, String, Struct
from pysym.solvers import asp_source, encodings
from pysym.solvers.asp_source import Source
from pysym.textgames.predicates import (
    AIMS,
    AVOID,
    CHOOSER,
    FOLLOWER,
    INFORMS,
    PROGRAMS,
    READINGS,
    TEXT_FACTS,
    TURN_FACTS,
    chooser_predicates,
    read_action,
)
from pysym.textgames.turns import Verb

_MARKS = {CHOOSER: ("choose", 3), FOLLOWER: ("is_asked", 2)}


class Commonsense:
    """A background, and the rules that a user has written or changed."""

    def __init__(self, background: str = "", rules: Iterable[Rule] = ()) -> None:
        self.background, self.rules = background, tuple(rules)
        written = "\n".join(map(str, self.rules))
        self.sources = [Source("the background", background), Source("the rules", written)]
        self.is_empty = not background and not self.rules
        if not self.is_empty:  # refuse now what would not ground at the first turn
            asp_source.answer_set(self.sources)
        self._program = program = parsed(asp_source.join(self.sources), "the background")
        self.mentions, self.defines, inner = program.mentions, program.defines, chooser_predicates()
        defined, read = self.defines & inner, program.reads & inner - TURN_FACTS
        self.is_entangled = any(name not in (*AIMS, *READINGS) for name, _ in defined) or any(
            name not in (AVOID, INFORMS, *READINGS) for name, _ in read
        )
        """Whether it takes part in the chooser's own reasoning, and so must be solved with it."""
        self.own_programs = [name for name in PROGRAMS if _MARKS[name] in self.defines]
        """The encodings of which it holds an edited copy."""

    def programs(self) -> list[Source]:
        """The encodings that choose, but for those of which the background has its own."""
        for name in self.own_programs:
            source = encodings.source(name)
            if encodings.is_replaced(name) and source.text.strip() not in self.background:
                raise InputError(f"{source.name} cannot be used: the model holds its own chooser")
        return [encodings.source(name) for name in PROGRAMS if name not in self.own_programs]

    def solve(self, learned: list[Rule], facts: Iterable[Struct]) -> list[Struct]:
        """The true atoms of the predicates that it mentions, beside these rules and facts."""
        wanted = self.mentions | {each.atom.signature for rule in learned for each in rule.body}
        own = [*map(str, learned), *(f"#show {name}/{arity}." for name, arity in self.mentions)]
        given = format_facts(fact for fact in facts if fact.signature in wanted)
        return asp_source.consequences(self.sources, "\n".join([*own, "#show.", given]))

    def classes(self, verbs: frozenset[Verb]) -> set[str]:
        """The predicates that learned rules may test: they must not rest on what those conclude."""
        concluded = {*verbs, (INFORMS, 1)}
        unary = (each for each in self.defines - concluded if each[1] == 1)
        return {each[0] for each in unary if concluded.isdisjoint(self._program.graph.below(each))}

    def check(self, verbs: frozenset[Verb], met: set[str], given: Set[Signature]) -> None:
        """Refuse a rule that could never act.

        `met` are the predicates of the things met so far, and `given` those of the user's reader.
        """
        used = self._program.reads | chooser_predicates()
        known = {*TURN_FACTS, *TEXT_FACTS, *given, *verbs, *self.defines, *chooser_predicates()}
        for rule in self.rules:
            head = rule.head
            is_command = read_action(head).signature in verbs or (not verbs and len(head.args) < 3)
            if not (is_command or head.signature in used or _is_word(head, met)):
                raise InputError(f"{head} is no command met so far, and nothing uses it: {rule}")
            terms = subterms(Struct("", (head, *(each.atom for each in rule.body))))
            if quoted := [term.text for term in terms if isinstance(term, String)]:
                raise InputError(f'a name of one word has no quotes, unlike "{quoted[0]}": {rule}')
            for atom, _ in atoms(rule.body):
                if atom.signature not in known and not _is_word(atom, met):
                    raise undefined(atom, known, "turn", rule)


def _is_word(atom: Struct, met: set[str]) -> bool:
    word = atom.name.replace("_", " ")
    in_wordnet = any(wordnet.senses(word, part) for part in (wordnet.NOUN, wordnet.ADJECTIVE))
    is_state = word.endswith("ed") or word.startswith(("can ", "serves "))
    return len(atom.args) == 1 and (atom.name in met or in_wordnet or is_state)
