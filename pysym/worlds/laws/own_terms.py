"""A background's own rules for the terms of `asp/world.lp`, such as `near`, made into helpers."""

from pysym.logic.program import Signature
from pysym.logic.terms import Literal, Rule, Struct, variable
from pysym.logic.unification import renamed_apart, unify
from pysym.worlds.perceive.background import HEADS, RESERVED, WorldBackground


class OwnTerms:
    """A call that such a rule could answer goes to a primed helper, which also asks the term."""

    def __init__(self, background: WorldBackground, vocabulary: set[Signature]) -> None:
        terms, self._names = RESERVED - HEADS - vocabulary, {name for name, _ in vocabulary}
        self._statements = [each for each in background.statements if each[0].signature in terms]
        self._rules = [renamed_apart(rule, 0) for _, _, rule in self._statements if rule]

    def faults(self) -> list[str]:
        """The rules that could make a learned condition hold where the agent sees that it fails."""
        return [
            f"{head} adds to what the agent sees, in {statement.text} Give it another name"
            for head, statement, rule in self._statements
            if rule is None or not self._is_new(head)
        ]

    def definitions(self) -> list[Rule]:
        """The rules of the primed helpers."""
        found = [Rule(_primed(rule.head), self.linked(rule).body) for rule in self._rules]
        for name, arity in sorted({rule.head.signature for rule in self._rules}):
            call = Struct(name, tuple(map(variable, range(arity))))
            found.append(Rule(_primed(call), (Literal(call),)))
        return found

    def linked(self, rule: Rule, only_new: bool = False) -> Rule:
        """The rule with its calls to the helpers; if `only_new`, just for labels of their own."""
        heads = [own.head for own in self._rules if not only_new or self._is_new(own.head)]
        body = []
        for fact, negated in rule.body:
            is_own = any(unify(head, fact, {}) is not None for head in heads)
            body.append(Literal(_primed(fact) if is_own else fact, negated))
        return Rule(rule.head, tuple(body))

    def _is_new(self, head: Struct) -> bool:
        match head:
            case ("near" | "now", (str(label) | Struct(label, _), *_)):
                return label not in self._names
        return False


def _primed(fact: Struct) -> Struct:
    return Struct(f"{fact.name}'", fact.args)
