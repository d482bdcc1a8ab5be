"""A Prolog program of several files as one text, which needs none of them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pysym.files import digest
from pysym.logic.printer import format_term
from pysym.solvers.prolog import LIBRARY, without_encoding

_REGISTERED = ":- register_iri_scheme(pysym,"
_ONLY_IN_ITS_OWN_FILE = re.compile(r"\A#!|\bend_of_file\s*\.(?:\s|\Z)")


def bundle(
    files: Mapping[str, str], loads: Sequence[tuple[str, Sequence[str]]], modules: bool
) -> str:
    """`files` holds each text by its absolute path.

    `loads` names those to consult, each with the directives that go before it. Where they read no
    others and none is a module, their texts in a row are the same program.
    """
    files = {path: without_encoding(text) for path, text in files.items()}
    if not modules and len(files) == len(loads):
        texts = [files[path] for path, _ in loads]
        late = any("initialization" in text for text in texts[:-1])
        if not late and not any(map(_ONLY_IN_ITS_OWN_FILE.search, texts)):
            return "".join(f"{text}\n" for text in texts)
    root = os.path.commonpath([os.path.dirname(path) for path in files])
    folder = f"pysym://{digest(''.join(files.values()))[:12]}"
    names = {path: f"{folder}/{os.path.relpath(path, root)}" for path in files}
    parts = [(LIBRARY / "pysym_files.pl").read_text("utf-8")]
    for path, text in files.items():
        lines = _relocated(text, names, root).split("\n")
        listed = ",\n  ".join(map(_atom, lines))
        parts.append(f"pysym_files:file({_atom(names[path])}, [\n  {listed}]).\n")
    # One directive, since the files may change how the rest of this text would be read.
    goals = [g for path, before in loads for g in (*before, f"load_files({_atom(names[path])},[])")]
    parts.append(":- " + ",\n   ".join(["style_check(-discontiguous)", *goals]) + ".\n")
    return "\n".join(parts)


def is_bundle(text: str) -> bool:
    """Whether the text loads files of its own, rather than being plain clauses."""
    return _REGISTERED in text


def _relocated(text: str, names: Mapping[str, str], root: str) -> str:
    """Quoted paths that are absolute, or start in the working directory, lead into the bundle."""
    moves = {}
    for path, name in names.items():
        for written in (path, os.path.relpath(path), f"./{os.path.relpath(path)}"):
            if "/" in written or Path(written).suffix not in ("", ".pl"):
                moves[written] = moves[written.removesuffix(".pl")] = name
        if root != "/":
            moves[os.path.dirname(path)] = os.path.dirname(name)
    return re.sub(
        r"""(?<=['"])[^'"\n]+(?=['"])""", lambda found: moves.get(found[0], found[0]), text
    )


def _atom(text: str) -> str:
    return f"({written})" if (written := format_term(text, "prolog"))[0] != "'" else written
