"""Rename. The edit is tried on a copy first, and refused if any name would then mean something else."""

import os
from collections.abc import Sequence
from itertools import groupby

from coopc.semantics import builtins, index
from coopc.semantics.database import SourceDatabase
from coopc.semantics.types import Member
from coopc.semantics.validation import declaration_diagnostics
from coopc.source.files import Files
from coopc.source.spans import Location
from coopc.syntax import words
from coopc.syntax.lexer import RESERVED_WORDS
from coopc.workspace import Options, Workspace
from coopls.ide.library_files import is_library_file
from coopls.ide.occurrences import all_declarations, macro_occurrences, occurrence_at, units
from coopls.ide.references import Reference, reference_at, references

_KEYWORDS = (
    RESERVED_WORDS
    | words.FIRM_MODIFIERS
    | words.DIRECTIONS
    | words.FIRM_KEYWORDS
    | words.LOCAL_KEYWORDS
    | words.words("this This void default discard defer none nullptr sizeof alignof is as each expand spirv_asm")
    | words.words("namespace import interface extension cbuffer")
)
_UNNAMED = words.words("this This __init __subscript")


class CannotRename(Exception):
    """Its text is for the user."""


def renamable_at(db: SourceDatabase, path: str, offset: int) -> Reference:
    start = reference_at(db, path, offset)
    target = getattr(occurrence_at(db, path, offset), "target", None)
    is_accessor = isinstance(target, Member) and index.kind_of(db, target.decl) == "accessor"
    if start is None or not start.name.isidentifier() or start.name in _UNNAMED or is_accessor:
        raise CannotRename("There is no name here that can be renamed.")
    _require_editable(db.files, start)
    return start


def _require_editable(files: Files, reference: Reference) -> None:
    name = reference.name
    is_built_in = [is_library_file(place.path) for place in reference.declarations]
    if all(is_built_in):
        raise CannotRename(f"`{name}` is built in, so it cannot be renamed.")
    if any(is_built_in):
        raise CannotRename(f"`{name}` meets a requirement of a built-in interface, so it must keep its name.")
    for place in (*reference.declarations, reference.place):
        if not place.path:
            raise CannotRename(
                f"The macro `{name}` is predefined or set in the settings, so it cannot be renamed here."
            )
        if files.read(place.path).text[place.start : place.end] != name:
            raise CannotRename(f"A macro puts `{name}` together at {_line(files, place)}, so it cannot be renamed.")


def rename(workspace: Workspace, start: Reference, name: str, roots: Sequence[tuple[str, Options]]) -> list[Location]:
    """The places to replace by `name` in the programs of `roots`, the first of which holds `start`."""
    if not name.isidentifier():
        raise CannotRename(f"`{name}` is not a valid name.")
    if name in _KEYWORDS or builtins.numeric_type(name):
        raise CannotRename(f"`{name}` is a keyword or a built-in type.")
    found = references(start, (workspace.database(*root) for root in roots))
    for reference in found:
        _require_editable(workspace.files, reference)
    places = [reference.place for reference in found]
    if name != start.name:
        _require_same_meaning(workspace, start, places, name, roots)
    return places


def _require_same_meaning(
    workspace: Workspace, start: Reference, places: list[Location], name: str, roots: Sequence[tuple[str, Options]]
) -> None:
    trial, moved = _edited_copy(workspace.files, places, name)

    def collision(place: Location | None) -> CannotRename:
        where = f" at {_line(trial.files, place)}" if place else ""
        return CannotRename(f"`{start.name}` cannot become `{name}`: it would collide with another `{name}`{where}.")

    for root in roots:
        before, after = workspace.database(*root), trial.database(*root)
        if not any(path in before.dependencies() for path, _, _ in places):
            continue
        if macros := [use for unit in units(before) for use in macro_occurrences(unit, name)]:
            raise collision(macros[0].definition.place)
        known = len(_errors(before, (start.name, name)))
        if len(errors := _errors(after, (start.name, name))) > known:
            raise collision(errors[-1])
    renamed = reference_at(trial.database(*roots[0]), moved[start.place].path, moved[start.place].start)
    found = references(renamed, (trial.database(*root) for root in roots)) if renamed else []
    if differences := {reference.place for reference in found} ^ set(moved.values()):
        raise collision(min(differences))


def _edited_copy(files: Files, places: list[Location], name: str) -> tuple[Workspace, dict[Location, Location]]:
    """With where each place is afterwards."""
    trial, moved = Workspace(), {}
    for path, text in files.buffers().items():
        trial.files.open(path, text)
    for path, group in groupby(places, lambda place: place.path):
        text, parts, end, shift = files.read(path).text, [], 0, 0
        for place in group:
            parts.append(text[end : place.start])
            moved[place] = Location(path, place.start + shift, place.start + shift + len(name))
            end, shift = place.end, shift + len(name) - (place.end - place.start)
        trial.files.open(path, name.join((*parts, text[end:])))
    return trial, moved


def _errors(db: SourceDatabase, names: tuple[str, ...]) -> list[Location]:
    """Syntax errors, and the errors of the declarations that spell one of the names."""
    found = db.syntax_diagnostics()
    for decl in (decl for file in index.FILES(db) for decl in all_declarations(db, file)):
        if (item := db.item(decl)) and any(token.text in names for token in item.tokens):
            found += declaration_diagnostics(db, decl)
    return list({db.locate(each.place): None for each in found if each.severity == "error"})


def _line(files: Files, place: Location) -> str:
    return f"{os.path.basename(place.path)}:{files.range(place).line}"
