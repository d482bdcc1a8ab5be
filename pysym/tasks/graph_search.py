"""An incomplete graph: positives only, of relations that are evidence for one another.

Uncertain rules must not feed each other, or everything would follow. So a rule for `r/2` has the
head `r/3`, whose last argument is its confidence, and the known facts are its background.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from pysym.core import bits
from pysym.core.theory import ScoredRule, Theory
from pysym.deadline import Stop
from pysym.errors import InputError
from pysym.files import StrPath
from pysym.logic.printer import format_facts
from pysym.logic.terms import Rule
from pysym.relational.bias.directives import Bias
from pysym.relational.graphs.choosing import Uncertain, chosen_rules
from pysym.relational.graphs.mining import GraphMiner
from pysym.relational.graphs.ranking import HITS, rank_figures, ranks
from pysym.relational.joins.meter import Meter
from pysym.relational.knowledge.background import Background, as_columns
from pysym.relational.knowledge.relations import Ids, Stored
from pysym.relational.programs.clauses import AtomSet, Evaluator, joined
from pysym.relational.programs.program import as_rule, is_allowed
from pysym.relational.programs.targets import TargetRelation, targets_of
from pysym.relational.search.problem import find_relations
from pysym.tasks.notes import noted


class GraphSearch:
    """`rules` has the relations that are done, so the search may be cut off."""

    def __init__(self, background: Background, bias: Bias, seed: int) -> None:
        self._background, self._bias, self._seed = background, bias, seed
        signatures = sorted(background.positives)
        relations = find_relations(bias, background, signatures)
        self._others = [r for r in relations if isinstance(r, Stored) and r.arity == 2]
        self._targets = targets_of(signatures, self._others, bias, background, is_closed=True)
        self.rules: dict[TargetRelation, list[Uncertain]] = {}

    def run(self) -> None:
        evaluator = Evaluator(Meter(self._background, 0, lambda: None))
        language = self._targets[0].language
        miner = GraphMiner(self._targets, self._others, self._seed, self._background.deadline)
        found = miner.candidates(language.max_body, language.has_constants)
        for target in self._targets:
            usable = set(target.language.relations)
            own = [c for c in found[target] if all(g.relation in usable for g in c.body)]
            self.rules[target] = chosen_rules(target, list(filter(is_allowed, own)), evaluator)

    def report(self, stop: Stop) -> Theory:
        base, rules = self._background, list(chain(*self.rules.values()))
        facts = chain(*(base.atoms(each.name, each.pos.atoms.atoms) for each in self._targets))
        found = sum(
            int(AtomSet(joined((r.derived.atoms for r in own), 2)).has(t.pos.atoms.atoms).sum())
            for t, own in self.rules.items()
        )
        total = sum(each.pos.atoms.size for each in self._targets)
        notes = [
            *self._bias.notes,
            *base.notes,
            f"An incomplete graph: rules for {sum(map(bool, self.rules.values()))} of"
            f" {len(self._targets)} relations, which derive {found} of {total} known facts"
            " from others.",
            "A head's last argument is the rule's confidence, in percent. Its errors are the atoms"
            " that it derives and that are not known.",
        ]
        if missing := [each.name for each in self._targets if not self.rules.get(each)]:
            cause = (
                "nothing else says anything of" if stop is Stop.FINISHED else stop.value + " before"
            )
            notes.append(f"No rule: {cause} {', '.join(missing)}.")
        return Theory(
            tuple(
                ScoredRule(
                    _written(each), each.bits, each.support, each.derived.size - each.support
                )
                for each in rules
            ),
            "solve",
            base.dialect,
            f"{base.text}\n{format_facts(facts, base.dialect)}\n".lstrip(),
            data_bits=sum(_data_bits(t, self.rules.get(t, ())) for t in self._targets),
            raw_bits=sum(_data_bits(each, ()) for each in self._targets),
            notes=tuple(notes),
            figures={
                "exact": None,
                "optimal": False,
                "stopped": stop.word,
                "recall": found / total,
            },
        )

    def tested(self, theory: Theory, unseen: Background, where: str) -> Theory:
        """The theory with the ranks that it gives to held-out facts, among all constants.

        Facts of the test's background are true too, and so are no rivals.
        """
        known = np.unique(joined((each.tuples for each in (*self._targets, *self._others)), 2))
        ids = dict(zip(self._background.terms(known.tolist()), known.tolist(), strict=True))
        last, true, asked = int(known[-1]), {}, {}

        def renumbered(atoms: Ids) -> Ids:
            terms = unseen.terms(atoms.T.ravel().tolist())
            return as_columns(
                [ids.setdefault(t, last + len(ids)) for t in terms], atoms.shape[1], 2
            )

        for target in self._targets:
            asked[target] = renumbered(unseen.examples(target.signature)[0])
            given = (
                unseen.relation(target.signature) if target.signature in unseen.defined else None
            )
            more = [renumbered(given.tuples)] if isinstance(given, Stored) else []
            true[target] = joined([target.tuples, *more], 2)
        found = [
            rank
            for target, atoms in asked.items()
            for rank in ranks(self.rules.get(target, ()), true[target], atoms, len(ids))
        ]
        if not found:
            return theory
        figures = rank_figures(found)
        hits = ", ".join(f"Hits@{k} {figures[f'hits@{k}']:.3f}" for k in HITS)
        note = (
            f"Test on {where}: {len(found) // 2} facts; filtered MRR {figures['mrr']:.3f}, {hits}."
        )
        return noted(theory, note, test=figures)

    def write_dump(self, path: StrPath) -> None:
        raise InputError("--dump: a graph's rules are chosen in many small problems, not in one")


def _written(rule: Uncertain) -> Rule:
    head, body = as_rule(rule.clause)
    return Rule(head._replace(args=(*head.args, rule.percent)), body)


def _data_bits(target: TargetRelation, rules: Sequence[Uncertain]) -> float:
    """Name the facts among the atoms that each rule is the surest for, and then among the rest."""
    seen, total, left = AtomSet(joined((), 2)), 0.0, target.true.size
    for rule in rules:
        new = rule.derived.atoms[:, ~seen.has(rule.derived.atoms)]
        true = int(target.true.has(new).sum())
        total, left = total + bits.subset(new.shape[1], true), left - true
        seen = AtomSet(joined([seen.atoms, new], 2))
    return total + bits.subset(max(target.atoms - seen.size, left), left)
