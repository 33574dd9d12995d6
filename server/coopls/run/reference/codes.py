"""What the sanitizer reports. The first sentence of an explanation is its summary."""

from coopc.source.diagnostics import Severity

OUT_OF_RANGE = "run-out-of-range"
UNINITIALISED = "run-uninitialised"
RACE = "run-race"
DIVERGENT = "run-divergent"
NON_UNIFORM = "run-non-uniform"
MISALIGNED = "run-misaligned"
MATRIX_LAYOUT = "run-matrix-layout"

EXPLANATIONS: dict[str, str] = {
    OUT_OF_RANGE: (
        "An access fell outside its buffer, array, vector or tensor. The CPU reference reads zero there and drops "
        "writes. A GPU may do the same, overwrite other data or lose the device, and cooperative loads and stores are "
        "often unchecked even where plain ones are. Check the index, the buffer's shape and the number of groups."
    ),
    UNINITIALISED: (
        "Groupshared memory or a cooperative matrix was read before anything was written to it. Both start with "
        "arbitrary contents on a GPU. Start an accumulator from a value, as in `Acc(0.0)`, and fill every element of "
        "a groupshared tile, its edges included, before loading it."
    ),
    RACE: (
        "Two invocations touched the same groupshared bytes with no barrier between, and one of them changed the "
        "bytes. The result then depends on timing. Put `GroupMemoryBarrierWithGroupSync()` between the two accesses; "
        "within one subgroup `GroupMemoryBarrierWithWaveSync()` is enough. A cooperative load or store may be carried "
        "out by any invocation of its scope, so it needs a barrier from plain accesses even in the same subgroup."
    ),
    DIVERGENT: (
        "Only some invocations of a subgroup or workgroup reached a barrier or a cooperative-matrix operation. All of "
        "them or none must, or a GPU may hang or give wrong numbers. Branch on something that is the same across the "
        "scope, replace an early `return` by a guard around the plain accesses, and make `numthreads` a multiple of "
        "the subgroup size."
    ),
    NON_UNIFORM: (
        "Invocations passed different operands to one cooperative-matrix operation. The memory, offset, stride, "
        "tensor layout, view, fill value and scale factor must each be the same across the matrix's scope. Derive "
        "them from the group or the wave index, not from the thread index."
    ),
    MISALIGNED: (
        "An address or stride was not the multiple that Vulkan requires. A matrix's start and stride need 16 bytes, "
        "or the length of a row if that is less. A tensor, a cooperative vector and a bias need 16, and the matrix of "
        "a vector product needs 64. A plain access needs the size of its scalars, or the alignment that it promises."
    ),
    MATRIX_LAYOUT: (
        "A cooperative-vector operation described a matrix differently from the run settings. The settings decide how "
        "the matrix is converted to an optimal layout, so on a GPU the kernel would see its elements scrambled. Give "
        "both the same layout, type and shape."
    ),
}


def severity(code: str) -> Severity:
    """A finding fails the run, except for misalignment, which GPUs often forgive and which leaves the numbers right."""
    return "warning" if code == MISALIGNED else "error"
