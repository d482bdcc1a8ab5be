"""clingo's choice among an online learner's laws for one aspect."""

from pysym.core.bitsets import union
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.induce.refinement import LawCover, LawLanguage, OnlineLaw
from pysym.solvers import encodings

CONFLICTS = 200
"""clingo's effort in one selection. Checked on the recorded ARC-AGI-3 games only."""


def choose_laws(
    laws: list[OnlineLaw],
    others: list[OnlineLaw],
    language: LawLanguage,
    error_bits: float,
    miss_bits: float,
) -> tuple[list[OnlineLaw], tuple[str, ...]]:
    """From `laws` and `others`, a cover of what `laws` explain; and the notes of the selection.

    The bundled encoding keeps the laws that alone explain some change. Those are not put to it,
    since a call of the solver costs as much as a whole step.
    """
    pool = {(law.effect, law.body): law for law in [*others, *laws]}
    settled, wanted = [], union(law.good for law in laws)
    if not encodings.is_replaced("select"):
        shared = LawCover(list(pool.values())).twice
        settled = [law for law in laws if law.good & ~shared]
        wanted &= ~union(law.good for law in settled)
        if not wanted:
            return settled, ()
    offered = {
        law: Candidate(law, law.bits + error_bits * law.errors, law.good)
        for law in pool.values()
        if law.good & wanted
    }
    selection = select(
        list(offered.values()),
        Examples(wanted, 0, miss_bits),
        describe=language.describe,
        start=[offered[law] for law in laws if law in offered],
        exact=True,
        conflicts=CONFLICTS,
    )
    kept = dict.fromkeys([*settled, *(candidate.rule for candidate in selection.chosen)])
    return [law for law in dict.fromkeys([*laws, *kept]) if law in kept], selection.notes
