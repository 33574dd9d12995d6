"""Khronos's SPIR-V grammar. Opcodes are the kind `Op`, and extended instructions the kind `GLSL.std.450`."""

import json
import os
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

GLSL = "GLSL.std.450"
DEBUG_PRINTF = "NonSemantic.DebugPrintf"
MAGIC = 0x07230203


class Entry(NamedTuple):
    """An instruction or an enumerant. Any one of `capabilities` enables it; for a capability, they are implied."""

    name: str
    value: int
    operands: tuple[str, ...]  # kinds, each perhaps ending in `?` or `*`
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]  # any one will do; empty if SPIR-V 1.6 includes it


@cache
def _table() -> Any:
    with open(os.path.join(os.path.dirname(__file__), "grammar.json"), "rb") as file:
        return json.load(file)


def kinds() -> Collection[str]:
    found: Collection[str] = _table()["kinds"]
    return found


def names(kind: str) -> Collection[str]:
    found: Collection[str] = _table()["kinds"].get(kind, ())
    return found


def is_mask(kind: str) -> bool:
    return kind in _table()["masks"]


def parts(kind: str) -> list[str]:
    """The two kinds that a pair is made of, or else the kind itself."""
    found: list[str] = _table()["pairs"].get(kind, [kind])
    return found


@cache
def entry(kind: str, name: str) -> Entry:
    """An alias gives an entry under the alias's own name; `canonical` undoes that."""
    number, *lists = _table()["kinds"][kind][name]
    return Entry(name, number, *(tuple(words.split()) for words in lists))


@cache
def value(kind: str, *enumerants: str) -> int:
    """The number of one enumerant, or the union of several in a mask."""
    return sum(entry(kind, name).value for name in enumerants)


@cache
def _names_by_value(kind: str) -> dict[int, str]:
    return {row[0]: name for name, row in reversed(_table()["kinds"][kind].items())}


def by_value(kind: str, number: int) -> Entry | None:
    name = _names_by_value(kind).get(number)
    return None if name is None else entry(kind, name)


def canonical(kind: str, name: str) -> str:
    return _names_by_value(kind)[value(kind, name)]


def enumerants_in(kind: str, number: int) -> list[Entry] | None:
    """What an operand word stands for, lowest bit first in a mask. `None` if the grammar lacks any of it."""
    numbers = [1 << bit for bit in range(32) if number >> bit & 1] if is_mask(kind) else [number]
    found = [each for part in numbers if (each := by_value(kind, part))]
    return found if len(found) == len(numbers) else None


@cache
def implied_capabilities(capability: str) -> frozenset[str]:
    """Those that declaring this one declares too."""
    direct = entry("Capability", capability).capabilities if capability in names("Capability") else ()
    return frozenset(direct).union(*map(implied_capabilities, direct))
