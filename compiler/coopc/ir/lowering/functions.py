"""Lowering one specialisation of a function, and what its callers need to know of it."""

from __future__ import annotations

from typing import NamedTuple

from coopc.ir import types as ir
from coopc.ir.lowering import calls, concrete, entry_points, statements
from coopc.ir.lowering.builder import remove_unused_plumbing
from coopc.ir.lowering.places import Held, StaticTable, Stored, from_address
from coopc.ir.lowering.state import Abandoned, Frame, Lowerer
from coopc.ir.lowering.statics import Address, Instance, Lowered, Passing, Statics
from coopc.ir.nodes import Function, FunctionKey, Parameter, Value
from coopc.queries import Database, cyclic_query
from coopc.semantics import builtins, declarations, display, index, tree
from coopc.semantics.statements import checked_body
from coopc.semantics.types import FuncType, Type
from coopc.source.spans import Span

_DEEPEST_CALL = 400  # queries in progress; a generic that calls itself with ever new arguments never closes a cycle


class Outcome(NamedTuple):
    """`result` is None for a call that recurses. `wants_constants` asks the caller to build in what it knows."""

    result: ir.Type | None
    has_result: bool = True
    result_statics: Statics = ()
    argument_statics: tuple[Statics, ...] = ()
    wants_constants: bool = False


def key_of(db: Database, instance: Instance) -> FunctionKey:
    decl = instance.decl
    name = display.callable_name(db, decl.parent if decl.parent and index.kind_of(db, decl) == "accessor" else decl)
    return FunctionKey(name if instance.lambda_number is None else f"lambda in {name}", instance)


@cyclic_query(lambda db, key: Outcome(None))
def outcome(db: Database, key: FunctionKey) -> Outcome:
    found = lowered(db, key) if db.depth < _DEEPEST_CALL else None
    return found[1] if found else Outcome(None)


@cyclic_query(lambda db, key: None)
def lowered(db: Database, key: FunctionKey) -> tuple[Function, Outcome] | None:
    instance = key.identity
    assert isinstance(instance, Instance)
    decl = instance.decl
    function = Function(key, declarations.name_span(db, decl), ir.VOID)
    node, body = index.syntax(db, decl), checked_body(db, decl)
    if node is None or (instance.lambda_number or 0) >= len(body.lambdas) + (instance.lambda_number is None):
        return function, Outcome(ir.VOID)  # an edit has removed it, and its callers are about to notice
    lw = Lowerer(db, function, Frame(decl, instance.bindings))
    is_constructor = index.kind_of(db, decl) == "constructor" and instance.lambda_number is None
    if instance.lambda_number is None:
        locals = body.parameters if is_constructor or body.this is None else (body.this, *body.parameters)
        result, code = declarations.signature(db, decl).result, body.statements
        function.hint = (
            "Inline"
            if index.attribute(node, "ForceInline")
            else "DontInline"
            if index.attribute(node, "noinline")
            else ""
        )
    else:
        source = body.lambdas[instance.lambda_number]
        assert isinstance(source.type, FuncType)
        locals, result, code = (*source.parameters, *source.captures), source.type.result, source.body
        function.span = lw.span = Span(decl, source.at.first, source.at.first)
    declared = concrete.lower_type(db, lw.resolve(result))
    if not isinstance(declared, concrete.Refusal) and not instance.is_entry:
        function.result = declared
    try:
        if instance.is_entry:
            entry_points.bind_parameters(lw, decl, locals)
        for local, passing in zip(locals, instance.arguments, strict=False):
            _receive(lw, local, passing)
        if is_constructor and body.this:
            statements.begin_constructor(lw, body.this)
        if index.is_library(decl):
            _forward(lw, instance, locals)
        else:
            statements.lower_block(lw, code)
        if is_constructor and not lw.has_jumped:
            statements.finish(lw, None)
    except Abandoned:
        lw.unknown(ir.VOID)
    _note_mentions(lw, [*declarations.checked_signature(db, decl).findings.mentions, *body.findings.mentions])
    remove_unused_plumbing(function)
    return function, _outcome(lw, locals, result)


def _receive(lw: Lowerer, local: tree.Local, passing: Passing) -> None:
    value: Value | None = passing.constant
    if value is None:
        value = Parameter(local.name, passing.type, Span(lw.frame.owner, local.token, local.token))
        lw.function.parameters.append(value)
    if passing.kind == "value":
        statements.bind(lw, local, Lowered(value, passing.statics))
    elif passing.kind == "pointer":
        lw.frame.locals[local] = Stored(value, StaticTable(dict(passing.statics), lw.block))
    else:
        address = passing.statics[0][1]
        assert isinstance(address, Address)
        lw.frame.locals[local] = Stored(from_address(lw, address, value))


def _forward(lw: Lowerer, instance: Instance, locals: tuple[tree.Local, ...]) -> None:
    """A built-in such as `max`, handed to an operation that needs a real function."""
    arguments = [calls.Argument(Held(lw.frame.locals[local].read(lw)), lw.span) for local in locals]
    statements.finish(
        lw, calls.dispatch(lw, calls.Target(instance.decl, instance.bindings, {}), None, arguments).read(lw)
    )


def _note_mentions(lw: Lowerer, mentions: list[tree.Mention]) -> None:
    for mention in dict.fromkeys(mentions):
        type = concrete.lower_type(lw.db, lw.resolve(mention.type))
        if not isinstance(type, concrete.Refusal) and not index.is_library(mention.span.owner):
            lw.function.mentions.append(ir.TypeMention(type, mention.span, mention.arguments))


def _outcome(lw: Lowerer, locals: tuple[tree.Local, ...], result: Type) -> Outcome:
    returned = lw.frame.result
    places = [lw.frame.locals.get(local) if local.direction != "in" else None for local in locals]
    return Outcome(
        lw.function.result,
        lw.function.result is not ir.VOID or lw.resolve(result) is builtins.VOID,
        returned.statics if returned else (),
        tuple(place.statics() if isinstance(place, Stored) else () for place in places),
        lw.wants_constants,
    )
