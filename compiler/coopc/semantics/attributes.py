"""Attributes: whether they exist, and the values of those that the compiler reads."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from coopc.library.attributes import ATTRIBUTES, SYSTEM_VALUES
from coopc.queries import Database, query
from coopc.semantics import constants, declarations, expressions, index, messages, scopes
from coopc.semantics.types import ERROR, IntValue, Type
from coopc.source.spans import DeclId
from coopc.syntax import ast

if TYPE_CHECKING:
    from coopc.semantics.context import Context

# How many integers each takes, at least and at most.
_INTEGER_ATTRIBUTES = {
    "numthreads": (1, 3),
    "WaveSize": (1, 3),
    "vk::binding": (1, 2),
    "vk::constant_id": (1, 1),
    "vk::offset": (1, 1),
    "layout::binding": (1, 1),
    "layout::set": (1, 1),
    "layout::constant_id": (1, 1),
}
_SPELLINGS = {"NumThreads": "numthreads", "gl::binding": "vk::binding"}


@cache
def _known_names() -> frozenset[str]:
    return frozenset(name.replace("::", "_") for name in ATTRIBUTES)


def check_names(cx: Context, written: tuple[ast.Attribute, ...]) -> None:
    for found in written:
        is_known = found.is_keyword or found.name.replace("::", "_") in _known_names() or index.is_library(cx.owner)
        if (
            not is_known
            and not any(scopes.lookup_from(cx, found.name + suffix) for suffix in ("Attribute", ""))
            and "::" not in found.name.removeprefix("vk::")
        ):
            message = f"unknown attribute `{found.name}`{messages.suggestion(found.name, ATTRIBUTES)}"
            cx.report("unknown-attribute", found, message, severity="warning")


def integer_arguments(cx: Context, written: tuple[ast.Attribute, ...]) -> dict[str, tuple[Type, ...]]:
    values = {}
    for found in written:
        name = _SPELLINGS.get(found.name, found.name)
        if name in _INTEGER_ATTRIBUTES:
            least, most = _INTEGER_ATTRIBUTES[name]
            if not least <= len(found.arguments) <= most:
                messages.report_arity(cx, f"`{found.name}`", least, most, len(found.arguments), found)
            else:
                values[name] = tuple(_integer(cx, name, argument) for argument in found.arguments)
    return values


def _integer(cx: Context, name: str, node: ast.Expr) -> Type:
    term = constants.require_term(cx, expressions.value_of(cx, node), f"an argument of `{name}`")
    least = 1 if name in ("numthreads", "WaveSize") else 0
    if isinstance(term, IntValue) and term.value < least:
        return cx.report(
            "attribute-value", node, f"an argument of `{name}` must be at least {least}, but is {term.value}"
        ).type
    return term


@query
def checked_attributes(db: Database, decl: DeclId) -> declarations.Checked[tuple[dict[str, tuple[Type, ...]], ...]]:
    """The integer arguments of the declaration's attributes, then those of each of its parameters."""
    node, cx = index.syntax(db, decl), declarations.new_context(db, decl)
    holders = [node, *(node.parameters if isinstance(node, ast.FuncDecl) else ())]
    for holder in holders:
        check_names(cx, holder.attributes if holder else ())
    return declarations.Checked(tuple(integer_arguments(cx, h.attributes if h else ()) for h in holders), cx.findings)


def integers(db: Database, decl: DeclId, name: str, parameter: int | None = None) -> tuple[int, ...]:
    """The attribute's arguments, or nothing unless it is there and they are all plain numbers."""
    terms = checked_attributes(db, decl).value[0 if parameter is None else parameter + 1].get(name, (ERROR,))
    values = tuple(term.value for term in terms if isinstance(term, IntValue))
    return values if len(values) == len(terms) else ()


def packed_offset(node: ast.Decl) -> tuple[int, ...]:
    """The byte that `packoffset(c1.y)` names, if the field has one."""
    found = index.attribute(node, "packoffset")
    match found.arguments if found else ():
        case (ast.Name(text=register),) if register[1:].isdigit():
            return (16 * int(register[1:]),)
        case (ast.Member(base=ast.Name(text=register), name=component),) if register[1:].isdigit():
            return (16 * int(register[1:]) + 4 * max("xyzw".find(component.text), 0),)
    return ()


def is_system_value(semantic: str) -> bool:
    return semantic.upper().rstrip("0123456789") in map(str.upper, SYSTEM_VALUES)


def text(node: ast.Decl | None, *names: str) -> str | None:
    """The string that an attribute takes first."""
    found = index.attribute(node, *names)
    first = found.arguments[0] if found and found.arguments else None
    return first.value if isinstance(first, ast.Constant) and isinstance(first.value, str) else None
