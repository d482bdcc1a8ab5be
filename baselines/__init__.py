"""Neural, counting, search and random controls behind the learners' interfaces."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pysym.baselines.ngram import NGram as NGram


def __getattr__(name: str) -> Any:
    """Import on first use, so that no control pays for another's libraries."""
    if name != "NGram":
        raise AttributeError(f"module 'pysym.baselines' has no attribute {name!r}")
    from pysym.baselines.ngram import NGram

    return NGram
