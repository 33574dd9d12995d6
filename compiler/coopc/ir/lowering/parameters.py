"""Shader parameters, with the bindings that slangc gives them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from coopc.ir import layout
from coopc.ir import types as ir
from coopc.ir.lowering import concrete
from coopc.ir.lowering.concrete import Refusal
from coopc.ir.lowering.statics import Resource, Statics, prefixed, whole
from coopc.ir.nodes import Global
from coopc.queries import Database, query
from coopc.semantics import attributes, builtins, constants, declarations, index
from coopc.semantics.builtins import arguments_of
from coopc.semantics.index import attribute
from coopc.semantics.types import CONCRETE, Named, Type
from coopc.source.spans import DeclId, Span
from coopc.syntax import ast


class Source(NamedTuple):
    """Where a parameter's data is: in `block`, or that field of it. Without a block it is only resources."""

    type: ir.Type
    statics: Statics = ()
    block: Global | None = None
    field: int | None = None


class Declared(NamedTuple):
    """A global, a `cbuffer`, or an entry point's uniform parameter."""

    name: str
    type: Type | None  # None for a `cbuffer`
    span: Span
    node: ast.Decl | ast.Parameter
    decl: DeclId | None
    binding: tuple[int, int] | None  # as it was written: the binding and the set


def is_parameter(db: Database, decl: DeclId) -> bool:
    node = index.syntax(db, decl)
    is_defined = attribute(node, "static", "groupshared") or constants.is_specialization_constant(node)
    return not is_defined and not (
        constants.is_constant(node) and getattr(node, "initialiser", None) and not attribute(node, "uniform")
    )


def unsupported_reason(db: Database, decl: DeclId) -> str | None:
    node = index.syntax(db, decl)
    if attribute(node, "vk::shader_record", "shader_record", "vk::shader_record_ext"):
        return "shader records"
    return "global inputs and outputs" if attribute(node, "in", "out") else attributes.text(node, "__unsupported")


def written_binding(
    db: Database, node: ast.Decl | ast.Parameter, decl: DeclId, parameter: int | None = None
) -> tuple[int, int] | None:
    def numbers(name: str) -> tuple[int, ...]:
        return attributes.integers(db, decl, name, parameter) if node.attributes else ()

    found = numbers("vk::binding") or (
        numbers("layout::binding") and numbers("layout::binding") + numbers("layout::set")
    )
    if not found and (register := attribute(node, "register")):
        words = [getattr(argument, "text", "") for argument in register.arguments]
        found = tuple(int(match[1]) for word in words if (match := re.fullmatch(r"[a-z]+(\d+)", word)))
        found = (0, *found) if words and words[0].startswith("space") else found
    return (found[0], found[1] if len(found) > 1 else 0) if found else None


@dataclass
class Allocator:
    """Hands out bindings: the written ones first, then to each parameter in turn the first run that is free."""

    db: Database
    taken: set[tuple[int, int]] = field(default_factory=set)
    sets: set[int] = field(default_factory=set)
    globals: list[Global] = field(default_factory=list)
    sources: dict[DeclId | str, Source | Refusal] = field(default_factory=dict)

    def copy(self) -> Allocator:
        return Allocator(self.db, set(self.taken), set(self.sets), list(self.globals))

    def allocate(self, parameters: list[Declared], loose_name: str, loose_space: ir.Space) -> None:
        """Plain data outside any buffer goes together into one block."""
        trial = Allocator(self.db)
        sizes = [len(trial._bind(parameter, _Cursor(0, 0))) for parameter in parameters]
        loose = [parameter for parameter in parameters if self._loose_type(parameter)]
        for parameter, size in zip(parameters, sizes, strict=True):
            if parameter.binding:
                first, descriptor_set = parameter.binding
                self.taken.update((descriptor_set, first + step) for step in range(size))
                self.sets.add(descriptor_set)
        has_loose_buffer = bool(loose) and loose_space == "Uniform"
        if has_loose_buffer or any(size and not p.binding for p, size in zip(parameters, sizes, strict=True)):
            self.sets.add(0)
        block = None
        if loose:
            fields = tuple(concrete.lower_field(self.db, p.name, self._loose_type(p) or ir.VOID, p.decl) for p in loose)
            cursor = self._free_run(1) if has_loose_buffer else None
            block = self._block(
                loose_name, ir.Struct(loose_name, fields), loose[0].span, cursor, None, is_transparent=True
            )
        for parameter, size in zip(parameters, sizes, strict=True):
            self._bind(parameter, _Cursor(*parameter.binding) if parameter.binding else self._free_run(size))
            source = self.sources[parameter.decl or parameter.name] if parameter in loose else None
            if isinstance(source, Source):
                self.sources[parameter.decl or parameter.name] = source._replace(
                    block=block, field=loose.index(parameter)
                )

    def _loose_type(self, parameter: Declared) -> ir.Type | None:
        if parameter.type is None or _is_push_constant(parameter.node):
            return None
        type = concrete.lower_type(self.db, parameter.type)
        return type if not isinstance(type, Refusal) and concrete.holds_data(type) else None

    def _free_run(self, size: int) -> _Cursor:
        first = next(start for start in count() if all((0, start + step) not in self.taken for step in range(size)))
        self.taken.update((0, first + step) for step in range(size))
        return _Cursor(first, 0)

    def _bind(self, parameter: Declared, cursor: _Cursor) -> range:
        """Gives the bindings that it took from `cursor`."""
        first = cursor.binding
        if parameter.type is None:
            self._bind_cbuffer(parameter, cursor)
        else:
            self.sources[parameter.decl or parameter.name] = self._bind_value(parameter, parameter.type, cursor)
        return range(first, cursor.binding)

    def _bind_value(self, parameter: Declared, declared: Type, cursor: _Cursor) -> Source | Refusal:
        type = concrete.lower_type(self.db, declared)
        if isinstance(type, Refusal):
            return type
        block = None
        if _is_push_constant(parameter.node) and concrete.holds_data(type):
            block = self._block(parameter.name, type, parameter.span, None, None)
        try:
            return Source(type, self._resources(parameter, declared, parameter.name, cursor, None), block)
        except _Unbindable as unbindable:
            return Refusal(*unbindable.args)

    def _bind_cbuffer(self, parameter: Declared, cursor: _Cursor) -> None:
        assert parameter.decl is not None
        decls = [
            decl
            for decl in index.children(self.db, parameter.decl)
            if index.kind_of(self.db, decl) == "variable" and is_parameter(self.db, decl)
        ]
        members = [declared_global(self.db, decl) for decl in decls]
        fields = {
            m.decl: concrete.lower_field(self.db, m.name, type, m.decl)
            for m in members
            if (type := self._loose_type(m))
        }
        struct = ir.Struct(parameter.name, tuple(fields.values()))
        own = None if _is_push_constant(parameter.node) else cursor
        block = self._block(parameter.name, struct, parameter.span, own, None, is_transparent=True) if fields else None
        for decl, member in zip(decls, members, strict=True):
            self._bind(member, cursor)
            if decl in fields and isinstance(source := self.sources[decl], Source):
                self.sources[decl] = source._replace(block=block, field=list(fields).index(decl))

    def _block(
        self,
        name: str,
        type: ir.Type,
        span: Span,
        cursor: _Cursor | None,
        rule: Type | None,
        *,
        is_transparent: bool = False,
        descriptors: bool = False,
    ) -> Global:
        """A uniform buffer, or without a cursor a push constant."""
        default = layout.STD140 if cursor else layout.STD430
        pointer = ir.Pointer(
            type, "Uniform" if cursor else "PushConstant", concrete.layout_named(rule, default) if rule else default
        )
        binding, descriptor_set = cursor.take() if cursor else (None, None)
        self.globals.append(
            Global(name, pointer, span, binding, descriptor_set, False, is_transparent, descriptors=descriptors)
        )
        return self.globals[-1]

    def _resources(self, parameter: Declared, type: Type, name: str, cursor: _Cursor, array: Type | None) -> Statics:
        """`array` is the array of which `type` is the element, if any."""
        if not isinstance(type, Named):
            return ()
        if type.decl is builtins.ARRAY:
            found = self._resources(parameter, type.args[0], name, cursor, type)
            if found and array is not None:
                raise _Unbindable("unsupported", "resources inside nested arrays")
            return found
        if concrete.is_resource(self.db, type):
            resource = self._resource(parameter, type, name, cursor, array)
            return whole(resource) if resource else ()
        fields = declarations.fields_of(self.db, CONCRETE, type)
        return tuple(
            entry
            for position, member in enumerate(fields)
            for entry in prefixed(
                self._resources(parameter, member.type, f"{name}.{member.name}", cursor, array), position
            )
        )

    def _resource(
        self, parameter: Declared, type: Named, name: str, cursor: _Cursor, array: Type | None
    ) -> Resource | None:
        def lowered(part: Type) -> ir.Type:
            found = concrete.lower_type(self.db, part)
            if isinstance(found, Refusal):
                raise _Unbindable(*found)
            return found

        def repeated(contents: ir.Type) -> ir.Type:
            whole_array = lowered(array) if array else None
            return ir.Array(contents, whole_array.count) if isinstance(whole_array, ir.Array) else contents

        if type.decl in (builtins.CONSTANT_BUFFER, builtins.PARAMETER_BLOCK):
            if type.decl is builtins.PARAMETER_BLOCK:
                is_placed = parameter.binding and name == parameter.name
                cursor = _Cursor(
                    0, cursor.descriptor_set if is_placed else next(n for n in count() if n not in self.sets)
                )
                self.sets.add(cursor.descriptor_set)
            contents, block = lowered(type.args[0]), None
            if concrete.holds_data(contents):
                own = None if _is_push_constant(parameter.node) else cursor
                block = self._block(
                    name, repeated(contents), parameter.span, own, type.args[-1], descriptors=array is not None
                )
            inner = self._resources(parameter, type.args[0], name, cursor, None)
            if inner and array is not None:
                raise _Unbindable("unsupported", "resources inside an array of constant buffers")
            return Resource(block, inner, array is not None)
        binding, descriptor_set = cursor.take()
        if elements := arguments_of(type, *concrete.STRUCTURED_BUFFERS):
            pointer = ir.Pointer(
                repeated(ir.Array(lowered(elements[0]), None)),
                "StorageBuffer",
                concrete.layout_named(elements[1], layout.STD430),
            )
        elif type.decl in concrete.BYTE_BUFFERS:
            pointer = ir.Pointer(repeated(ir.Bytes()), "StorageBuffer", layout.NATURAL)
        else:
            return None
        is_coherent = attribute(parameter.node, "globallycoherent", "coherent") is not None
        self.globals.append(
            Global(
                name,
                pointer,
                parameter.span,
                binding,
                descriptor_set,
                type.decl.name.startswith("RW"),
                False,
                is_coherent,
                array is not None,
            )
        )
        return Resource(self.globals[-1], (), array is not None)


class _Unbindable(Exception):
    pass


@dataclass
class _Cursor:
    binding: int
    descriptor_set: int

    def take(self) -> tuple[int, int]:
        self.binding += 1
        return self.binding - 1, self.descriptor_set


def _is_push_constant(node: ast.Decl | ast.Parameter) -> bool:
    return attribute(node, "vk::push_constant", "push_constant", "layout::push_constant") is not None


def declared_global(db: Database, decl: DeclId) -> Declared:
    node = index.syntax(db, decl)
    assert node is not None
    type = declarations.variable_type(db, decl) if isinstance(node, ast.VarDecl) else None
    return Declared(decl.name, type, declarations.name_span(db, decl), node, decl, written_binding(db, node, decl))


@query
def global_parameters(db: Database) -> Allocator:
    allocator = Allocator(db)
    decls = [
        decl for decl in concrete.program_variables(db) if is_parameter(db, decl) and not unsupported_reason(db, decl)
    ]
    allocator.allocate([declared_global(db, decl) for decl in decls], "globalParams", "Uniform")
    return allocator


@query
def source_of(db: Database, decl: DeclId) -> Source | Refusal:
    return global_parameters(db).sources.get(decl, Refusal())
