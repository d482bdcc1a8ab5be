"""Types that the bias leaves out: columns that share a value have the same type."""

from collections.abc import Mapping, Sequence

from pysym.logic.program import Signature
from pysym.relational.bias.bodies import Spelled
from pysym.relational.knowledge.relations import Relation, Stored

CONTEXT = "_context"


def assign_types(
    relations: Sequence[Relation], declared: Mapping[Signature, tuple[str, ...]]
) -> None:
    """Give every relation its types. What no value tells about is left to fit anything."""
    for relation in relations:
        types = None if isinstance(relation, Spelled) else declared.get(relation.signature)
        if types is not None:
            relation.types = (CONTEXT, *types) if relation.in_context else types
    _infer([relation for relation in relations if isinstance(relation, Stored)], bool(declared))
    for relation in relations:
        if relation.in_context:
            relation.types = (CONTEXT, *relation.types[1:])


def fits(one: str | None, other: str | None) -> bool:
    """Whether a variable of one type may stand for the other. None fits all but a context."""
    return one == other or (None in (one, other) and CONTEXT not in (one, other))


def _infer(stored: Sequence[Stored], some_declared: bool) -> None:
    untyped = [relation for relation in stored if None in relation.types]
    if not untyped:
        return
    groups: list[tuple[set[int], list[tuple[Stored, int]]]] = []
    for relation in untyped:
        for position, domain in enumerate(relation.domains):
            met = [group for group in groups if not group[0].isdisjoint(domain)]
            groups = [group for group in groups if all(group is not other for other in met)]
            columns = [column for _, members in met for column in members]
            groups.append(
                (domain.union(*(values for values, _ in met)), [*columns, (relation, position)])
            )
    typed = [relation for relation in stored if relation not in untyped]
    for index, (values, columns) in enumerate(groups):
        met_types = {
            kind
            for relation in typed
            for kind, domain in zip(relation.types, relation.domains, strict=True)
            if not domain.isdisjoint(values)
        }
        # Declared types that no value confirms may still belong to a computed predicate.
        if not met_types and not some_declared:
            met_types.add(f"_{index}")
        kind = met_types.pop() if len(met_types) == 1 else None
        for relation, position in columns:
            relation.types = (*relation.types[:position], kind, *relation.types[position + 1 :])
