"""Slang's built-ins, declared in the `.slang` files of this package. Each is parsed when first asked for."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from coopc.library.index import Entry, Namespace, declared_name, index
from coopc.library.templates import Line, is_preamble, spellings, stamp, stamp_members
from coopc.source.spans import Location
from coopc.syntax.items import Item
from coopc.syntax.lexer import spelling
from coopc.syntax.unit import parse_snippet

NAMESPACES: frozenset[Namespace] = frozenset({(), ("linalg",)})


class _Source(NamedTuple):
    """Where an item came from: `lines` is the stamped text that its tokens index, from `entry`."""

    entry: Entry
    lines: list[Line]
    previous_overload: Item | None


_sources: dict[Item, _Source] = {}


def lookup(namespace: Namespace, name: str) -> tuple[Item, ...]:
    """The declarations of a name. Operators have names such as `operator+`."""
    return _declarations(namespace, name) if name in index().declarations.get(namespace, ()) else ()


def names(namespace: Namespace) -> Iterable[str]:
    return index().declarations.get(namespace, {}).keys()


def extensions(type_name: str) -> tuple[tuple[Namespace, Item], ...]:
    """The extensions whose target starts with this name. Those of a bare generic parameter are filed under `""`."""
    return _extensions(type_name) if type_name in index().extensions else ()


def generic_names() -> frozenset[str]:
    """The functions, types and methods after whose name `<` may open generic arguments."""
    return index().generic_names


def documentation(item: Item) -> str:
    """The `///` comment of a declaration or member, or else that of the overload before it."""
    source = _sources[item]
    comment: list[str] = []
    for line in reversed(source.lines[: _line_number(item)]):
        if not is_preamble(line.text):
            break
        if line.text.lstrip().startswith("///"):
            comment.insert(0, line.text.lstrip()[3:].strip())
    if not comment and source.previous_overload:
        return documentation(source.previous_overload)
    return " ".join(comment)


def origin(item: Item) -> Location:
    """The name of a declaration or member in its file, as it is written there, placeholders and all."""
    source = _sources[item]
    file = source.entry.file
    start = source.lines[_line_number(item)].offset
    end = file.text.index("\n", start)
    name = item.tokens[item.decl.name.first].text
    for word in re.compile(r"[\w$]+").finditer(file.text, start, end):
        if name in spellings(word[0], file.tables):
            return Location(file.path, *word.span())
    return Location(file.path, start, end)


@cache
def _declarations(namespace: Namespace, name: str) -> tuple[Item, ...]:
    items: list[Item] = []
    for entry in index().declarations[namespace][name]:
        for lines in stamp(entry.lines(), entry.file.tables):
            if declared_name(lines) == name:
                items += _parse(entry, lines, items[-1] if items else None)
    return tuple(items)


@cache
def _extensions(type_name: str) -> tuple[tuple[Namespace, Item], ...]:
    return tuple(
        (namespace, item)
        for namespace, entry in index().extensions[type_name]
        for lines in stamp(entry.lines(), entry.file.tables)
        if declared_name(lines) == type_name
        for item in _parse(entry, lines, None)
    )


def _parse(entry: Entry, lines: list[Line], previous_overload: Item | None) -> list[Item]:
    lines = stamp_members(lines, entry.file.tables)
    items = parse_snippet("\n".join(line.text for line in lines), generic_names())
    for item in items:
        _record(item, _Source(entry, lines, previous_overload))
    return items


def _record(item: Item, source: _Source) -> None:
    _sources[item] = source
    latest: dict[str, Item] = {}
    for member in item.members:
        _record(member, source._replace(previous_overload=latest.get(member.decl.name.text)))
        latest[member.decl.name.text] = member


def _line_number(item: Item) -> int:
    text = "\n".join(line.text for line in _sources[item].lines)
    return text.count("\n", 0, spelling(item.tokens[item.decl.name.first]).start)
