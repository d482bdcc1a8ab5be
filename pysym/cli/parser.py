"""How every command reads its words, and shows its usage."""

import argparse
from collections.abc import Iterable
from typing import Any


class _BriefUsage(argparse.RawDescriptionHelpFormatter):
    """The usage line has only the arguments, so that the examples are on the first screen."""

    def add_usage(
        self,
        usage: str | None,
        actions: Iterable[argparse.Action],
        groups: Iterable[Any],
        prefix: str | None = None,
    ) -> None:
        arguments = [action for action in actions if not action.option_strings]
        if prefix is None:  # otherwise argparse is only naming a subcommand
            arguments.append(argparse.Action([], "options", argparse.OPTIONAL))
        super().add_usage(usage, arguments, [], prefix)


class CommandParser(argparse.ArgumentParser):
    """It takes no abbreviations: `--encoding` would be `--encodings` in half of the commands."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, formatter_class=_BriefUsage, allow_abbrev=False)

    def kinds_of(self, args: argparse.Namespace) -> dict[str, str]:
        """The options in use that are for some kinds of input only, with their groups' titles."""
        return {
            action.option_strings[-1]: str(group.title).partition(" (")[0]
            for group in self._action_groups
            if group not in (self._positionals, self._optionals)
            for action in group._group_actions
            if getattr(args, action.dest) != action.default
        }
