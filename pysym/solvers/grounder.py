"""The child process that grounds users' programs. It imports nothing of pysym, to start fast.

It reads one JSON request and writes one JSON reply: see `pysym.solvers.asp_source.evaluate`.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from typing import Any

import clingo


def reply_to(request: dict[str, Any]) -> dict[str, Any]:
    messages: list[str] = []
    models: list[list[str]] = []

    def keep(model: clingo.Model) -> None:
        if request["only"] is None:
            atoms = list(model.symbols(atoms=True))
        else:
            found = (control.symbolic_atoms.by_signature(*each) for each in request["only"])
            atoms = [a.symbol for group in found for a in group if model.contains(a.symbol)]
        models.append(sorted(map(str, atoms)))

    try:
        control = clingo.Control(
            ["--models=2", "--opt-mode=ignore", *request["options"]],
            lambda _, text: messages.append(text),
            message_limit=200,
        )
        control.add("base", [], request["program"])
        control.ground([("base", [])])
        control.solve(on_model=keep)
    except RuntimeError as error:
        return {"error": next((text for text in messages if "error" in text), str(error))}
    return {"models": models, "messages": messages}


def main() -> None:
    request = json.loads(sys.stdin.readline())
    signal.alarm(request["seconds"] + 5)  # ends a grounding whose parent was killed
    with suppress(ValueError):  # a tighter limit is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (request["bytes"], request["bytes"]))
    try:
        reply = json.dumps(reply_to(request))
    except MemoryError:
        reply = '{"memory": true}'
    print(reply, flush=True)


if __name__ == "__main__":
    main()
