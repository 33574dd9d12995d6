"""Where each key and value lies in TOML text, which `tomllib` does not say. Half-typed text is fine."""

import re
from collections import Counter
from typing import Literal, NamedTuple

KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\[^\n]|[^"\\\n])*"?'
    r"|'''.*?'{3,5}|'[^'\n]*'?"
    r"""|\#[^\n]*|[^\s\[\]{}=,.\#"']+|[^ \t]""",
    re.DOTALL,
)


class Key(NamedTuple):
    path: KeyPath
    start: int
    end: int


class Value(NamedTuple):
    """A table is `inline`, has a `header` (whose extent this is), or is implied by a dotted key and has no `Value`."""

    start: int
    end: int
    form: Literal["plain", "inline", "header"]


class _Bracket(NamedTuple):
    path: KeyPath
    start: int
    is_array: bool


class Outline:
    """`expects` and `path` tell what could be typed at the end of the text, and where it belongs."""

    def __init__(self, text: str) -> None:
        self.keys: list[Key] = []
        self.values: dict[KeyPath, Value] = {}
        self.statement_starts: list[int] = []
        self.expects: Literal["key", "header", "value", "nothing"] = "key"
        self.path: KeyPath = ()
        self.last_token = ""
        self._section: KeyPath = ()
        self._brackets: list[_Bracket] = []
        self._lengths: Counter[KeyPath] = Counter()
        self._is_at_start = True
        for token in _TOKEN.finditer(text):
            self.last_token = token[0] if token.end() == len(text) else ""
            if token[0][0] != "#":
                self._step(token[0], *token.span(), text)

    def _step(self, token: str, start: int, end: int, text: str) -> None:
        if token == "\n":
            if not self._brackets or not any(bracket.is_array for bracket in self._brackets):
                self._brackets.clear()
                self.expects, self.path, self._is_at_start = "key", self._section, True
            return
        if self._is_at_start:
            self._is_at_start = False
            self.statement_starts.append(start)
            if token == "[":
                self.expects, self.path = "header", ()
        if self.expects == "header":
            self._header(token, start, end, text)
        elif token == ",":
            self._next_member()
        elif token in "]}":
            self._close(end)
        elif self.expects == "key":
            self._key(token, start, end)
        elif self.expects == "value" and token in "[{":
            self._brackets.append(_Bracket(self.path, start, token == "["))
            self._next_member()
        elif self.expects == "value":
            self.values[self.path] = Value(start, end, "plain")
            self.expects = "nothing"
        elif (value := self.values.get(self.path)) and value.form == "plain" and value.end == start:
            self.values[self.path] = value._replace(end=end)  # the rest of a number such as 1.5

    def _key(self, token: str, start: int, end: int) -> None:
        if token == "=":
            self.expects = "value"
        elif token not in ".[{":
            self.path = (*self.path, token.strip("\"'"))
            self.keys.append(Key(self.path, start, end))

    def _header(self, token: str, start: int, end: int, text: str) -> None:
        if token != "]":
            self._key(token, start, end)
            return
        if text.startswith("[[", self.statement_starts[-1]):
            self.path = self._next_element(self.path)
        self.values[self.path] = Value(self.statement_starts[-1], end, "header")
        self._section, self.expects = self.path, "nothing"

    def _next_element(self, array: KeyPath) -> KeyPath:
        self._lengths[array] += 1
        return (*array, self._lengths[array] - 1)

    def _next_member(self) -> None:
        if self._brackets:
            path, _, is_array = self._brackets[-1]
            self.expects, self.path = ("value", self._next_element(path)) if is_array else ("key", path)

    def _close(self, end: int) -> None:
        if self._brackets:
            self.path, start, is_array = self._brackets.pop()
            self.values[self.path] = Value(start, end, "plain" if is_array else "inline")
        self.expects = "nothing"

    def key_extent(self, path: KeyPath) -> tuple[int, int]:
        """An array's element has no key, and stands for itself."""
        for key in self.keys:
            if key.path == path:
                return key.start, key.end
        if path in self.values:
            return self.values[path][:2]
        return self.key_extent(path[:-1]) if path else (0, 0)

    def value_extent(self, path: KeyPath) -> tuple[int, int]:
        return self.values[path][:2] if path in self.values else self.key_extent(path)


def key_text(path: KeyPath) -> str:
    """A path as it is written: `run.buffers."model.weights".shape[0]`."""
    parts = (
        f"[{p}]" if isinstance(p, int) else f".{p}" if re.fullmatch(r"[\w-]+", p, re.A) else f'."{p}"' for p in path
    )
    return "".join(parts).removeprefix(".")
