"""References and highlights.

A symbol is known by the places that declare it, which are the same in every program that reads those files.
"""

from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from coopc.semantics import declarations, index, members, tree
from coopc.semantics.database import SourceDatabase
from coopc.semantics.index import kind_of
from coopc.semantics.types import Member, Param
from coopc.source.spans import DeclId, Location
from coopc.syntax.words import ASSIGNMENTS
from coopls.ide.definition import redeclarations
from coopls.ide.occurrences import (
    LocalAlias,
    Occurrence,
    declared_at,
    macro_at,
    macro_occurrences,
    name_place,
    occurrence_at,
    occurrences,
    spelled_at,
    token_of,
    tokens_spelling,
    units,
)
from coopls.ide.text import word_at

_STEPS = ("++", "--")


class Reference(NamedTuple):
    """`declarations` are those that it names, and for a declaration those that must share its name."""

    name: str
    place: Location
    declarations: frozenset[Location]
    is_declaration: bool = False
    is_write: bool = False
    is_local: bool = False


def reference_at(db: SourceDatabase, path: str, offset: int) -> Reference | None:
    if macro := macro_at(db, path, offset):
        word = word_at(db.files.read(path), offset)
        return next(each for each in _macro_references(db, macro.name) if each.place == word)
    occurrence = occurrence_at(db, path, offset)
    return _reference(db, occurrence) if occurrence else None


def references(start: Reference, programs: Iterable[SourceDatabase]) -> list[Reference]:
    """All that name the same symbol, in order. A requirement and its implementations are one symbol."""
    pending = [found for db in programs for found in _named(db, start.name)]
    symbol, found = set(start.declarations), {start.place: start}

    def is_linked(reference: Reference) -> bool:
        # One place in a header or a macro may name a different declaration each time that it is read.
        return reference.place in found or not symbol.isdisjoint(reference.declarations)

    while linked := [*filter(is_linked, pending)]:
        pending = [*filterfalse(is_linked, pending)]
        for each in linked:
            symbol |= each.declarations
            known = found.get(each.place, each)
            found[each.place] = known._replace(declarations=known.declarations | each.declarations)
    return [found[place] for place in sorted(found)]


def _named(db: SourceDatabase, name: str) -> Iterator[Reference]:
    yield from _macro_references(db, name)
    for decl, token in tokens_spelling(db, name):
        if occurrence := occurrences(db, decl).get(token):
            yield _reference(db, occurrence)


def _macro_references(db: SourceDatabase, name: str) -> Iterator[Reference]:
    for unit in units(db):
        uses = macro_occurrences(unit, name)
        # A macro from the settings is declared nowhere.
        places = frozenset(use.definition.place or Location("", 0, 0) for use in uses)
        yield from (Reference(name, use.place, places, use.place in places) for use in uses)


def _reference(db: SourceDatabase, occurrence: Occurrence) -> Reference:
    owner, token, target, _, is_declaration = occurrence
    places = declared_at(db, occurrence)
    if isinstance(target, Member):
        places += [name_place(db, decl) for decl in _namesakes(db, target.decl)]
    before, after = (token_of(db, occurrence._replace(token=max(token + step, 0))).text for step in (-1, 1))
    is_variable = isinstance(target, tree.Local | Member)
    is_write = is_variable and (after in ASSIGNMENTS or after in _STEPS or (before in _STEPS and after not in ".["))
    name, is_local = token_of(db, occurrence).text, isinstance(target, tree.Local | LocalAlias | Param)
    return Reference(name, spelled_at(db, owner, token), frozenset(places), is_declaration, is_write, is_local)


def _namesakes(db: SourceDatabase, decl: DeclId) -> list[DeclId]:
    """Its redeclarations, and the requirements that it meets."""
    found = redeclarations(db, decl)
    if decl.parent and kind_of(db, decl.parent) in index.TYPE_SCOPES and not index.is_library(decl):
        env, type = declarations.environment(db, decl.parent), declarations.self_type(db, decl.parent)
        named = [member.decl for member in members.lookup(db, env, type, decl.name)]
        found += [
            other
            for other in named
            if other.parent is not decl.parent and members.is_requirement(db, other)
            if _takes(db, decl, len(declarations.signature(db, other).parameters))
        ]
    return found


def _takes(db: SourceDatabase, decl: DeclId, count: int) -> bool:
    parameters = declarations.signature(db, decl).parameters
    return sum(not each.has_default for each in parameters) <= count <= len(parameters)
