"""Inlay hints."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from coopc.semantics import declarations, display, index, tree
from coopc.semantics.database import SourceDatabase
from coopc.semantics.types import Pack, Type
from coopc.semantics.validation import findings_of
from coopc.source.spans import DeclId, Location
from coopc.syntax import ast
from coopc.syntax.items import Item
from coopls.ide.occurrences import declarations_in


class Hint(NamedTuple):
    offset: int
    label: str
    kind: Literal["type", "parameter"]


def inlay_hints(db: SourceDatabase, within: Location) -> list[Hint]:
    found = {hint for decl, item in declarations_in(db, within) for hint in _hints(db, decl, item, within.path)}
    return sorted(hint for hint in found if within.start <= hint.offset <= within.end)


def _hints(db: SourceDatabase, decl: DeclId, item: Item, path: str) -> Iterator[Hint]:
    def is_written_here(position: int) -> bool:
        token = item.tokens[min(position, len(item.tokens) - 1)]
        return token.expansion is None and token.chunk.path == path

    inferred: list[tuple[int, Type]] = []
    if isinstance(item.decl, ast.VarDecl) and item.decl.type is None and item.decl.name.text:
        inferred.append((item.decl.name.last, declarations.variable_type(db, decl)))
    for findings in findings_of(db, decl):
        inferred += [(local.token, local.type) for local in findings.locals if local.is_inferred and local.name]
        for site in findings.calls:
            if isinstance(site.node, ast.Call) and is_written_here(site.node.callee.last + 1):
                for argument, name in _named_arguments(db, item, site.node, site):
                    token = item.tokens[argument.first].first_written
                    if token.chunk.path == path and is_written_here(argument.first - 1):
                        yield Hint(token.start, f"{name}:", "parameter")
    for position, type in inferred:
        if is_written_here(position) and not type.has_error:
            name_token = item.tokens[position]
            yield Hint(name_token.start + len(name_token.text), f": {display.describe(db, type)}", "type")


def _named_arguments(
    db: SourceDatabase, item: Item, call: ast.Call, site: tree.CallSite
) -> Iterator[tuple[ast.Expr, str]]:
    """Leaves out names that say nothing: those that the argument spells, and a built-in's only or one-letter ones."""
    parameters = declarations.signature(db, site.chosen.decl).parameters
    is_built_in = index.is_library(site.chosen.decl)
    if is_built_in and len(parameters) == 1:
        return
    for argument, parameter in zip(call.arguments, parameters, strict=False):
        if isinstance(parameter.type, Pack) or isinstance(argument, ast.Missing):
            return
        is_spelled = item.tokens[argument.last].first_written.text.lower() == parameter.name.lower()
        if len(parameter.name) > is_built_in and not is_spelled:
            yield argument, parameter.name
