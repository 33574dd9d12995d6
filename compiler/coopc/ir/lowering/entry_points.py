"""Entry points, and the stand-ins under which every other function is checked."""

from __future__ import annotations

from coopc.ir import types as ir
from coopc.ir.lowering import concrete, expressions, functions, parameters, statements, variables
from coopc.ir.lowering.conversions import convert
from coopc.ir.lowering.places import Held, new_variable
from coopc.ir.lowering.state import Abandoned, Lowerer
from coopc.ir.lowering.statics import Address, Instance, Lowered, Passing, whole
from coopc.ir.nodes import Global, Kernel
from coopc.queries import Database, query
from coopc.semantics import attributes, builtins, declarations, index, places, tree
from coopc.semantics.index import attribute
from coopc.semantics.types import CONCRETE, NO_BINDINGS, Named, Type
from coopc.source.spans import DeclId, Span
from coopc.syntax import ast

_UINT3 = ir.Vector(ir.UINT32, 3)
_SYSTEM_VALUES = {
    "SV_DISPATCHTHREADID": ("GlobalInvocationId", _UINT3),
    "SV_GROUPID": ("WorkgroupId", _UINT3),
    "SV_GROUPTHREADID": ("LocalInvocationId", _UINT3),
    "SV_GROUPINDEX": ("LocalInvocationIndex", ir.UINT32),
    "SV_WAVELANEINDEX": ("SubgroupLocalInvocationId", ir.UINT32),
    "SV_WAVELANECOUNT": ("SubgroupSize", ir.UINT32),
}


def declared_stage(node: ast.Decl | None) -> str | None:
    return attributes.text(node, "shader", "Shader") or (
        "compute" if attribute(node, "numthreads", "NumThreads") else None
    )


def _stage(db: Database, decl: DeclId) -> str:
    return declared_stage(index.syntax(db, decl)) or "compute"


def _semantic_fields(db: Database, type: Type) -> list[tuple[Type, ast.Name | None]]:
    """A struct's fields, if any of them is a system value."""
    fields = declarations.fields_of(db, CONCRETE, type) if isinstance(type, Named) else ()
    found = [(field.type, getattr(field.decl and index.syntax(db, field.decl), "semantic", None)) for field in fields]
    return found if any(semantic or _semantic_fields(db, inner) for inner, semantic in found) else []


def _declared_parameters(db: Database, decl: DeclId) -> list[parameters.Declared]:
    node = index.syntax(db, decl)
    written = node.parameters if isinstance(node, ast.FuncDecl) and node.kind != "accessor" else ()
    return [
        parameters.Declared(
            own.name,
            own.type,
            Span(decl, source.name.first, source.name.last),
            source,
            None,
            parameters.written_binding(db, source, decl, position),
        )
        for position, (source, own) in enumerate(
            zip(written, declarations.signature(db, decl).parameters, strict=False)
        )
    ]


@query
def _entry_parameters(db: Database, decl: DeclId) -> parameters.Allocator:
    def is_uniform(parameter: parameters.Declared) -> bool:
        if attribute(parameter.node, "uniform") or (parameter.type and concrete.is_resource(db, parameter.type)):
            return True
        is_varying = getattr(parameter.node, "semantic", None) or (
            parameter.type and _semantic_fields(db, parameter.type)
        )
        return _stage(db, decl) == "compute" and not is_varying

    allocator = parameters.global_parameters(db).copy()
    allocator.allocate(list(filter(is_uniform, _declared_parameters(db, decl))), "entryPointParams", "PushConstant")
    return allocator


def bind_parameters(lw: Lowerer, decl: DeclId, locals: tuple[tree.Local, ...]) -> None:
    stage, allocator = _stage(lw.db, decl), _entry_parameters(lw.db, decl)
    node = index.syntax(lw.db, decl)
    assert isinstance(node, ast.FuncDecl)
    if stage != "compute":
        lw.note_unsupported(f"the {stage} stage")
        lw.unknown(ir.VOID)
    elif node.generics:
        lw.unsupported("a generic entry point")
    elif declarations.signature(lw.db, decl).result is not builtins.VOID:
        lw.fail("entry-point", "a compute entry point returns `void`")
    elif sum(found.type.space == "PushConstant" for found in allocator.globals) > 1:
        lw.fail(
            "entry-point",
            "Vulkan allows one block of push constants, and an entry point's uniform parameters make one too",
        )
    for local, written in zip(locals, node.parameters, strict=False):
        lw.span = lw.span_of(written)
        try:
            if local.name in allocator.sources:
                place = variables.parameter_place(lw, allocator.sources[local.name])
                is_copied = local.is_written and not isinstance(place, Held)
                if isinstance(place, Held) or is_copied:
                    statements.bind(lw, local, place.read(lw))
                else:
                    lw.frame.locals[local] = place
            elif stage == "compute":
                statements.bind(lw, local, _system_value(lw, local.type, written.semantic))
            else:
                lw.frame.locals[local] = new_variable(lw, Lowered(lw.unknown(lw.type_of(local.type))), local.name)
        except Abandoned:
            lw.unknown(ir.VOID)
    variables.initialise_statics(lw)


def _system_value(lw: Lowerer, declared: Type, semantic: ast.Name | None) -> Lowered:
    type = lw.type_of(declared)
    if fields := _semantic_fields(lw.db, declared):
        return expressions.aggregate(lw, type, [_system_value(lw, *field) for field in fields])
    name = semantic.text if semantic else ""
    if name.upper() not in _SYSTEM_VALUES:
        if name.upper().startswith("SV_") and not attributes.is_system_value(name):
            raise Abandoned
        lw.fail(
            "system-value", "a compute entry point's input must be `uniform` or a system value such as `SV_GroupID`"
        )
    builtin, natural = _SYSTEM_VALUES[name.upper()]
    length = type.count if isinstance(type, ir.Vector) else 1
    if not isinstance(type, ir.Scalar | ir.Vector) or length > (3 if natural is _UINT3 else 1):
        lw.fail("system-value", f"`{name}` is a `{natural}`, which `{type}` cannot hold")
    op = lw.emit("system_value", natural)
    op.text = builtin
    return Lowered(convert(lw, op, type))


@query
def entry_kernel(db: Database, decl: DeclId) -> Kernel:
    node = index.syntax(db, decl)
    written = attribute(node, "numthreads", "NumThreads")
    terms = attributes.checked_attributes(db, decl).value[0].get("numthreads", ())
    x, y, z = (
        *(1 if isinstance(size := concrete.lower_size(db, term), concrete.Refusal) else size for term in terms),
        1,
        1,
        1,
    )[:3]
    stage = _stage(db, decl)
    return Kernel(
        decl.name,
        stage,
        functions.key_of(db, Instance(decl, NO_BINDINGS, is_entry=True)),
        declarations.name_span(db, decl),
        (x, y, z) if stage == "compute" or written else None,
        Span(decl, written.first, written.last) if written else None,
        next(iter(attributes.integers(db, decl, "WaveSize")), None),
        tuple(_entry_parameters(db, decl).globals),
        tuple(concrete.specialization_constants(db).values()),
    )


@query
def library_kernel(db: Database, decl: DeclId) -> Kernel | None:
    """The function on its own, with made-up buffers for its resources. None if it needs a caller to make sense."""
    node = index.syntax(db, decl)
    container = index.enclosing_type(db, decl)
    if not isinstance(node, ast.FuncDecl) or not node.has_body or declarations.all_generics(db, decl):
        return None
    span = declarations.name_span(db, decl)
    inputs = [(own.name, own.type, own.direction) for own in declarations.signature(db, decl).parameters]
    if container and index.has_receiver(db, decl):
        inputs.insert(
            0, ("this", declarations.self_type(db, container), "inout" if places.is_mutating(db, decl) else "in")
        )
    if container and not declarations.self_type(db, container).is_closed:
        return None
    allocator = parameters.Allocator(db)
    allocator.allocate(
        [parameters.Declared(name, type, span, node, None, None) for name, type, _ in inputs], "", "Uniform"
    )
    passings = []
    for name, declared, direction in inputs:
        source = allocator.sources[name]
        is_shared_pointer = declared.parts()[2:3] == (builtins.GROUPSHARED_SPACE,) and builtins.arguments_of(
            declared, builtins.POINTER
        )
        if (
            isinstance(source, concrete.Refusal)
            or is_shared_pointer
            or (isinstance(source.type, ir.Array) and source.type.count is None)
        ):
            return None
        if direction in ("shared", "ref") or concrete.holds_atomic(db, declared):
            shared = Global(name, ir.Pointer(source.type, "Workgroup"), span)
            passings.append(Passing("address", ir.UINT32, whole(Address(shared, ()))))
        elif direction == "in":
            passings.append(Passing("value", source.type, source.statics))
        else:
            passings.append(Passing("pointer", ir.Pointer(source.type, "Function"), source.statics))
    return Kernel(decl.name, "library", functions.key_of(db, Instance(decl, NO_BINDINGS, tuple(passings))), span)
