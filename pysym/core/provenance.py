"""A model calls its inputs by name: where they lay on one machine is nothing to hand on."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from pysym.files import files_read


def input_names(provenance: Mapping[str, Any], remarks: str) -> dict[str, str]:
    """The name for each path in a theory's provenance, and each that its remarks mention."""
    given = (*provenance.get("sources", ()), str(provenance.get("observe")).rpartition(":")[0])
    paths = [path for path in given if os.path.isabs(path) or path.startswith("..")]
    if os.sep in remarks:
        paths += [path for path in tuple(files_read) if path in remarks]
    hashed = _short_names(provenance.get("inputs", ()))
    return {path: PurePath(path).name for path in paths} | hashed


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's file name, after as many folders as tell it from the others."""
    parts = {path: PurePath(os.path.abspath(path)).parts[1:] for path in paths}
    ends = Counter(each[start:] for each in set(parts.values()) for start in range(len(each)))
    names = {}
    for path, each in parts.items():
        unique = (each[-n:] for n in range(1, len(each)) if ends[each[-n:]] == 1)
        names[path] = "/".join(next(unique, each))
    return names


def renamed(data: Any, names: Mapping[str, str]) -> Any:
    """A copy of JSON data in whose texts and keys each of these paths has become its name."""
    paths = sorted((path for path in names if names[path] != path), key=len, reverse=True)
    if not paths:
        return data
    pattern = re.compile(rf"(?<![\w./])(?:{'|'.join(map(re.escape, paths))})(?![\w/])")

    def copy(part: Any) -> Any:
        if isinstance(part, str):
            return pattern.sub(lambda found: names[found[0]], part)
        if isinstance(part, Mapping):
            return {copy(key): copy(value) for key, value in part.items()}
        if type(part) in (list, tuple):
            return type(part)(map(copy, part))
        return part

    return copy(data)
