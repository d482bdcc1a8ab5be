"""A model on disk, with the programs that stand beside it."""

from collections.abc import Callable
from pathlib import Path

from pysym.core.export import asp_program, swipl_program
from pysym.core.theory import Theory
from pysym.errors import InputError
from pysym.files import read_text, write_text

MARK = "% Saved by pysym: a theory and its background.\n"


def export(theory: Theory, path: Path) -> None:
    """Write `path` and the programs beside it. A file that pysym did not write is left alone."""
    if path.suffix in (".lp", ".pl"):
        path = path.with_suffix(".json")
    programs: dict[Path, Callable[[Theory], str]] = {path.with_suffix(".pl"): swipl_program}
    if theory.dialect == "asp":
        programs[path.with_suffix(".lp")] = asp_program
    theory.save(path)
    for target in programs:
        if target.exists() and not read_text(target).startswith(MARK):
            raise InputError(
                f"saved {path}, but not its programs: {target} is not pysym's to overwrite"
            )
    for target, program in programs.items():
        write_text(target, MARK + program(theory))
