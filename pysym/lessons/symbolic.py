"""Episodes in symbols, such as `{query: (find dax), scene: [(obj o0 red)]}`, as trees."""

import re
from decimal import Decimal
from typing import NoReturn, TypeAlias

from pysym.errors import InputError
from pysym.logic.parser import MAX_NESTING

Word: TypeAlias = int | Decimal | str
Tree: TypeAlias = "Word | tuple[Tree, ...] | list[Tree] | dict[str, Tree]"
"""A tuple is a term, whose first member is its head."""
Fields: TypeAlias = dict[str, Tree]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s()\[\]{},"]+|[^\s,]|$', re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Longer numbers would overflow clingo's integers, so they stay symbols.
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,8})")
_DECIMAL = re.compile(r"-?[0-9]{1,6}\.[0-9]+")


def is_symbolic(text: str) -> bool:
    """Whether the text opens with a bracket, as English does not."""
    return text.lstrip()[:1] in _CLOSERS


def to_word(text: str) -> Word:
    """A number if the text spells one, and otherwise the text."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return Decimal(text) if _DECIMAL.fullmatch(text) else text


def parse(text: str, where: str) -> Fields:
    """The fields of an episode. `where` names it in errors."""
    parser = _SymbolicParser(text, where)
    if parser.token not in _CLOSERS:
        parser.fail("an episode in symbols, opening with '{',")
    tree = parser.tree(0)
    if parser.token:
        parser.fail("the end")
    return tree if isinstance(tree, dict) else {"episode": tree}


class _SymbolicParser:
    def __init__(self, text: str, where: str) -> None:
        self.text, self.where = text, where
        self.token, self.position = "", 0
        self.seek(0)

    def seek(self, start: int) -> None:
        match = _TOKEN.search(self.text, start)
        assert match
        self.token, self.position = match[0], match.start()

    def advance(self) -> str:
        taken = self.token
        self.seek(self.position + len(taken))
        return taken

    def fail(self, wanted: str) -> NoReturn:
        found = repr(self.token[:20]) if self.token else "the end"
        raise InputError(
            f"{self.where}: expected {wanted} at character {self.position + 1}, found {found}"
        )

    def tree(self, depth: int, wanted: str = "a value") -> Tree:
        if self.token in ("", '"', *_CLOSERS.values()):
            self.fail("a string with a closing quote" if self.token == '"' else wanted)
        if depth > MAX_NESTING:
            self.fail(f"at most {MAX_NESTING} levels of nesting")
        token = self.advance()
        if token == "{":
            return self.record(depth + 1)
        if token not in _CLOSERS:
            quoted = token.startswith('"')
            return re.sub(r"\\(.)", r"\1", token[1:-1]) if quoted else to_word(token)
        members = []
        while self.token != _CLOSERS[token]:
            members.append(self.tree(depth + 1, repr(_CLOSERS[token])))
        self.advance()
        return tuple(members) if token == "(" else members

    def record(self, depth: int) -> Fields:
        fields: Fields = {}
        while self.token != "}":
            quoted = self.token.startswith('"')
            name = self.token if quoted else self.token.partition(":")[0]
            colon = self.position + len(name)
            if not name or self.text[colon : colon + 1] != ":":
                self.fail("a field such as 'name:', or '}',")
            if (name := name.strip('"')) in fields:
                self.fail("a field that has not been given yet")
            self.seek(colon + 1)
            fields[name] = self.tree(depth)
        self.advance()
        return fields
