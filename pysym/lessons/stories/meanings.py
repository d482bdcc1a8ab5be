"""Candidate meanings: what each pattern starts and ends, laws of fluents, and the lexicon."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations, product

from pysym.core import bits
from pysym.las.task import PricedRule
from pysym.lessons.episode_facts import Value
from pysym.lessons.stories import language
from pysym.lessons.stories.language import TIME, Case, Fluent, Proposal
from pysym.lessons.stories.questions import QuestionRules
from pysym.lessons.stories.reading import kind_name
from pysym.lessons.stories.roles import MAX_CASES, Roles
from pysym.lessons.stories.usage import PatternUse, Usage
from pysym.logic.terms import ANY, Literal, Rule, Struct, Term, Var, atom, holds

# These trade what can be learned for the size of the selection.
SENSES = 3
"""How many groups of synonyms a kind may have, beside words with rules of their own."""
FEW_WORDS = 4
"""A kind with no more is not grouped."""
MAX_PERIODS = 8
MAX_SLOTS = 5
"""A pattern with more is not tried as a rewording of another."""

_A, _B, _C, _MOMENT, _REFERENT = (Var(name) for name in "ABCMR")


def propose(usage: Usage, roles: Roles, features: frozenset[str]) -> list[Proposal]:
    """Every candidate rule of a stage. Only fluents that some question can read get meanings."""
    meanings = _Meanings(usage, roles, features)
    known = language.fluents((case for _, case in meanings.cases), features)
    asking = list(QuestionRules(usage, roles, known, features).proposals())
    terms = (term for each in asking for literal in each.rule.body for term in literal.atom.args)
    read = {term.name for term in terms if isinstance(term, Struct)}
    if not (used := [fluent for fluent in known if fluent.name in read]):
        return []
    found: dict[Rule, Proposal] = {}
    for each in (*asking, *meanings.proposals(used, known)):
        found.setdefault(each.rule, each)
    return list(found.values())


def priced(proposals: Sequence[Proposal], literal_bits: float) -> list[PricedRule]:
    """A rule costs its number among those of its sort that are no longer, in whole bits."""
    counts, prices = Counter((each.sort, each.rule.size) for each in proposals), {}
    for sort, size in counts:
        rivals = sum(counts[sort, shorter] for shorter in range(size + 1))
        prices[sort, size] = max(1, round(bits.choice(rivals) + literal_bits * size))
    return [PricedRule(rule, prices[sort, rule.size]) for rule, sort, _ in proposals]


class _Meanings:
    def __init__(self, usage: Usage, roles: Roles, features: frozenset[str]) -> None:
        self._usage, self._roles, self._features = usage, roles, features
        self._pronouns = usage.pronouns if "pronouns" in features else []
        self._aliases = dict(self._other_forms()) if "aliases" in features else {}
        self._grouped = [k for k in sorted(roles.deciding) if len(usage.words(k)) > FEW_WORDS]
        self._referring: dict[tuple[Value, int], None] = {}
        """Each pronoun with a kind that it might stand for."""
        self.cases = [
            (use, resolved)
            for use in usage.statements
            for case in self._senses(use)
            for resolved in self._resolved(use, case)
        ]

    def proposals(self, fluents: Sequence[Fluent], known: Sequence[Fluent]) -> Iterator[Proposal]:
        if "recursion" in self._features:
            kinds = {kind for fluent in fluents for kind in fluent.kinds}
            links = [f for f in known if len(f.kinds) == 2 and {f.kinds[0]} & kinds == set(f.kinds)]
            fluents = list(dict.fromkeys([*fluents, *links]))
            yield from _recursions(links, fluents)
        for (use, case), fluent in product(self.cases, fluents):
            yield from self._effects(use, case, fluent)
        yield from _exclusions(fluents)
        yield from self._rewordings()
        yield from self._lexicon()

    def _other_forms(self) -> Iterator[tuple[Value, list[Value]]]:
        """Each thing that no question or answer names, with the words that it may be a form of."""
        usage = self._usage
        for kind in sorted(self._roles.things):
            own = usage.words(kind)
            known = [word for word in own if word in usage.grounded]
            known = known or [word for its in sorted(usage.answering) for word in usage.words(its)]
            if 0 < len(known) <= MAX_CASES and len(own) <= 2 * MAX_CASES:
                yield from ((word, known) for word in own if word not in usage.grounded)

    def _senses(self, use: PatternUse) -> Iterator[Case]:
        whole, *narrowed = language.cases(use, self._roles)
        yield whole
        yield from narrowed
        for var, kind in zip(whole.args, use.kinds, strict=True):
            if kind in self._grouped:
                for sense in range(SENSES):
                    yield whole._replace(
                        conditions=(holds("sense", var, atom("sense", kind, sense)),)
                    )

    def _resolved(self, use: PatternUse, case: Case) -> Iterator[Case]:
        """The case, with what its pronouns and aliases stand for in their place."""
        conditions, things, needs = list(case.conditions), [], set()
        for var, kind in case.things:
            words = use.fillers[case.args.index(var)]
            forms = [self._aliases[word][0] for word in words if word in self._aliases]
            pronouns = [word for word in words if word in self._pronouns]
            self._referring |= dict.fromkeys((word, kind) for word in pronouns)
            if forms or pronouns:
                needs.add("aliases" if forms else "pronouns")
                conditions.append(holds("means", var, meant := Var(f"{var.name}m"), TIME))
                things.append((meant, self._usage.kind_of[forms[0]] if forms else kind))
            else:
                things.append((var, kind))
        yield Case(case.args, tuple(things), tuple(conditions), frozenset(needs))
        sources: list[tuple[Term, list[Value]]] = [(word, [word]) for word in use.fixed]
        for arg, kind, words in zip(case.args, use.kinds, use.fillers, strict=True):
            if kind not in self._roles.things and isinstance(arg, Var):
                sources.append((arg, list(words)))
        for (source, forms), kind in product(sources, sorted(self._roles.things)):
            if set(forms) <= set(self._pronouns) and use.kinds.count(kind) < self._most(kind):
                self._referring |= dict.fromkeys((word, kind) for word in forms)
                resolving = (*conditions, holds("means", source, _REFERENT, TIME))
                typed = (*things, (_REFERENT, kind))
                yield Case(case.args, typed, resolving, frozenset({*needs, "pronouns"}))

    def _most(self, kind: int) -> int:
        """How many of its things a sentence can have."""
        return max(use.kinds.count(kind) for use in self._usage.statements)

    def _effects(self, use: PatternUse, case: Case, fluent: Fluent) -> Iterator[Proposal]:
        """It starts or ends the fluent of its things; or ends it whatever one argument is."""
        said = [holds("says", use.name, *case.args, TIME)]
        time = TIME
        needs = case.needs | fluent.needs
        if "periods" in self._features:
            said, time = [*said, holds("moment", TIME, _MOMENT)], _MOMENT
        # "Any verb ends it, and some then start it" would be short, but is nobody's meaning.
        is_whole = all(isinstance(arg, Var) for arg in case.args)
        is_vague = is_whole and not self._roles.deciding.isdisjoint(use.kinds)
        is_vague &= all(each.atom.name != "sense" for each in case.conditions)
        options = ([*(var for var, its in case.things if its == k), _A] for k in fluent.kinds)
        for args in product(*options):
            is_idle = any(var == _REFERENT and var not in args for var, _ in case.things)
            if len(set(args)) < len(args) or is_idle:
                continue
            term = fluent.of(*args)
            body = (*said, *(each for each in case.conditions if _bears_on(each, args)))
            if _A in args:
                rules = [Rule(atom("ends", term, time), (*body, holds("fluent", term)))]
            else:
                rules = [Rule(atom(effect, term, time), body) for effect in ("starts", "ends")]
            for rule in rules:
                if rule.head.name == "starts" or not is_vague:
                    yield Proposal(rule, "effect", needs)

    def _rewordings(self) -> Iterator[Proposal]:
        """A pattern may say what a commoner one does, with the same words in any order."""
        uses = [use for use in self._usage.statements if len(use.kinds) <= MAX_SLOTS]
        for place, use in enumerate(uses):
            args = [Var(f"S{at}") for at in range(len(use.kinds))]
            said = holds("says", use.name, *args, TIME)
            for usual in uses[:place]:
                spare = Counter(use.kinds) - Counter(usual.kinds)
                if self._roles.things.isdisjoint(spare) and self._roles.deciding.isdisjoint(spare):
                    for order in permutations(range(len(args)), len(usual.kinds)):
                        if tuple(use.kinds[at] for at in order) == usual.kinds:
                            head = atom("says", usual.name, *(args[at] for at in order), TIME)
                            yield Proposal(Rule(head, (said,)), "rewording")

    def _lexicon(self) -> Iterator[Proposal]:
        for kind in self._grouped:
            for at, word in enumerate(self._usage.words(kind)):
                senses = range(min(at + 1, SENSES))  # they are numbered as they first appear
                yield from (
                    Proposal(Rule(atom("sense", word, atom("sense", kind, n))), f"sense {word}")
                    for n in senses
                )
        for word, known in self._aliases.items():
            for other in known:
                yield Proposal(Rule(atom("alias", word, other)), "alias", frozenset({"aliases"}))
        for word, kind in self._referring:
            for rule in self._antecedents(word, kind):
                yield Proposal(rule, "pronoun", frozenset({"pronouns"}))
        if "periods" in self._features:
            yield from (Proposal(rule, "rank", frozenset({"periods"})) for rule in self._ranks())

    def _antecedents(self, pronoun: Value, kind: int) -> Iterator[Rule]:
        """Any thing of the kind; the one in a certain slot; or, as with gender, certain ones."""
        words, places = self._usage.words(kind), self._most(kind)
        name = kind_name(self._usage.phrasebook, kind)
        apart = [holds("!=", _A, word) for word in words if word in self._pronouns]
        for place in [ANY, *range(1, places + 1)] if places > 1 else [ANY]:
            body = (holds("word", _A, name, place, TIME), *apart)
            yield Rule(atom("antecedent", pronoun, _A, TIME), body)
        if len(words) <= MAX_CASES:
            for thing in words:
                if thing not in self._pronouns:
                    mention = holds("word", thing, name, ANY, TIME)
                    yield Rule(atom("antecedent", pronoun, thing, TIME), (mention,))

    def _ranks(self) -> Iterator[Rule]:
        """A period may be named by a deciding word, or by a fixed one that some patterns lack."""
        usage = self._usage
        kinds = [
            usage.words(k)
            for k in sorted(self._roles.deciding)
            if len(usage.words(k)) < MAX_PERIODS
        ]
        everywhere = set.intersection(*(set(use.fixed) for use in usage.statements))
        fixed = [word for use in usage.statements for word in use.fixed if word not in everywhere]
        periods = min(max(map(len, kinds), default=len(set(fixed))) + bool(fixed), MAX_PERIODS)
        words = [*fixed, *(word for each in kinds for word in each)]
        yield from (Rule(atom("rank", *pair)) for pair in product(words, range(periods)))


def _bears_on(condition: Literal, args: Sequence[Term]) -> bool:
    return condition.atom.name != "means" or condition.atom.args[1] in args


def _exclusions(fluents: Sequence[Fluent]) -> Iterator[Proposal]:
    """To start a fluent may end the others that differ from it in one argument."""
    for started, ended in product(fluents, repeat=2):
        if started.kinds == ended.kinds:
            args = [_A, _B, _C][: len(started.kinds)]
            for at in range(len(args)):
                new, old = started.of(*args[:at], ANY, *args[at + 1 :]), ended.of(*args)
                body = (holds("starts", new, TIME), holds("fluent", old))
                yield Proposal(
                    Rule(atom("ends", old, TIME), body), "law", started.needs | ended.needs
                )


def _recursions(links: Sequence[Fluent], fluents: Sequence[Fluent]) -> Iterator[Proposal]:
    """What holds of B holds of A, if a link leads from A to B. So a link may be transitive."""
    for link, fluent in product(links, fluents):
        args: list[Term] = [_C] * len(fluent.kinds)
        for at in (at for at, kind in enumerate(fluent.kinds) if kind == link.kinds[0]):
            if len(args) < 3 and not (link == fluent and at):
                near, far = (fluent.of(*args[:at], var, *args[at + 1 :]) for var in (_A, _B))
                body = (holds("now", link.of(_A, _B), ANY), holds("now", far, ANY))
                yield Proposal(Rule(atom("now", near, 0), body), "law", frozenset({"recursion"}))
