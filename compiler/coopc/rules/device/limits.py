"""Features, workgroup sizes and groupshared memory."""

from collections.abc import Iterator
from math import prod

from coopc.analysis.facts import KernelFacts
from coopc.devices.profile import DeviceProfile
from coopc.devices.subgroups import subgroup_width
from coopc.ir.types import Scope
from coopc.khronos.vulkan import enabling_extensions
from coopc.rules.rule import Finding, RuleSet
from coopc.source.diagnostics import Note
from coopc.source.spans import Place

RULES = RuleSet()

# What every Vulkan 1.4 device offers, so that a profile need not say.
_LEAST_INVOCATIONS = 256
_LEAST_SHARED_BYTES = 16384

_STAGE = "VUID-VkPipelineShaderStageCreateInfo-module-"


@RULES.called("device-unknown", "information", device="nvidia-ada")
def unknown(place: Place, question: str) -> Finding:
    """The device's profile does not say whether it can do this.

    A profile that was not measured knows only what its source states. `coopls devices --save`, run on the device,
    writes a complete one.

    ```
    let a = CoopMat<half, MemoryScope.Subgroup, {{64|16}}, 16, CoopMatMatrixUse.MatrixA>(1.0h);
    ```
    """
    return Finding(place, f"has a profile that does not say {question}", code="device-unknown")


def lacks(profile: DeviceProfile, feature: str) -> bool:
    """A listed feature counts even without its extension, which a later Vulkan may include."""
    if feature in profile.features:
        return False
    extensions = profile.extensions
    is_missing = extensions is not None and not extensions.issuperset(enabling_extensions(feature))
    return is_missing or feature in profile.absent_features


@RULES.device("device-feature", "error", "lavapipe")
def _feature(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The device lacks a feature or an extension.

    The error stands at the first code that needs it. `coopls caps` lists all that a kernel needs.

    ```
    {{CoopVec<half, 8>(1.0h).store(data, 0);|data.Store(0, 1u);}}
    ```
    """
    features = facts.requirements.features
    missing: dict[Place, list[str]] = {}
    for feature in features:
        if lacks(profile, feature.name):
            origin = "".join(f" of {name}" for name in enabling_extensions(feature.name)[:1])
            missing.setdefault(feature.place, []).append(f"`{feature.name}`{origin}, for {feature.reason}")
    implied = {name for feature in features for name in enabling_extensions(feature.name)}
    for extension in facts.requirements.vulkan_extensions:
        if (
            extension.name not in implied
            and profile.extensions is not None
            and extension.name not in profile.extensions
        ):
            missing.setdefault(extension.place, []).append(f"{extension.name}, for {extension.reason}")
    yield from (Finding(place, f"lacks {', and '.join(names)}") for place, names in missing.items())
    if not missing and (open_questions := [feature for feature in features if feature.name not in profile.features]):
        names = ", ".join(f"`{feature.name}`" for feature in open_questions)
        yield unknown(open_questions[0].place, f"whether it has {names}")


@RULES.device("device-subgroup-size", "error", "nvidia-h200")
def _subgroup_size(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The device has no subgroups of the width that `[WaveSize]` asks for.

    Remove the attribute and use `WaveGetLaneCount()`, or ask for a width that the device has.

    ```
    [WaveSize({{64|32}})] [numthreads(64, 1, 1)]
    ---
    floats[tid] = WaveActiveSum(floats[tid]);
    ```
    """
    wanted, widths = facts.subgroup_size, profile.subgroup_size_range
    if wanted is None or wanted == profile.subgroup_size:
        return
    if widths is None:
        yield unknown(facts.workgroup_place, f"whether it has subgroups of {wanted} lanes")
    elif not widths[0] <= wanted <= widths[1]:
        offered = " to ".join(map(str, dict.fromkeys(widths)))
        yield Finding(facts.workgroup_place, f"has subgroups of {offered} lanes, and the kernel asks for {wanted}")


@RULES.device("device-workgroup-shape", "error", "nvidia-h200")
def _workgroup_shape(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The workgroup is not made of whole subgroups.

    With matrices, the first size in `numthreads`, not the product of the three, is a multiple of the subgroup's width
    (VUID-VkPipelineShaderStageCreateInfo-module-08987). With workgroup scope, the total is also that width times a
    power of two, up to the device's limit (10169). If only a narrower width than the device's usual one fits, this is a
    warning, because the host must then require that width.

    ```
    [numthreads({{48|64}}, 1, 1)]
    ---
    MatC(1.0).Store<CoopMatMatrixLayout.RowMajor>(floats, WaveGetWaveIndex() * 256, 16);
    ```
    """
    scopes, place = {type.scope for type in facts.matrix_types}, facts.workgroup_place
    if not scopes or facts.workgroup_size is None or lacks(profile, "cooperativeMatrix"):
        return
    threads, total = facts.workgroup_size[0], prod(facts.workgroup_size)
    width = facts.subgroup_size or subgroup_width(profile, threads)
    vuid = _STAGE + ("08987" if Scope.Subgroup in scopes else "10169")
    if width is None:
        if threads % 32:
            yield unknown(place, f"how wide its subgroups are, so {threads} invocations may not make whole ones")
    elif threads % width:
        advice = f"use `numthreads({-(-total // width) * width}, 1, 1)`"
        message = (
            f"has subgroups of {width} lanes, so with matrices the first size must be a multiple of that, not {threads}"
        )
        yield Finding(place, f"{message}; {advice} ({vuid})")
    elif Scope.Workgroup in scopes and not lacks(profile, "cooperativeMatrixWorkgroupScope"):
        limit = profile.workgroup_scope_max_invocations
        if (total // width).bit_count() != 1 or (limit and total > limit):
            sizes = f"{width} times a power of two" + (f", up to {limit}" if limit else "")
            yield Finding(place, f"needs {sizes} invocations for workgroup scope, not {total} ({_STAGE}10169)")
    elif not facts.subgroup_size and width != profile.subgroup_size:
        message = (
            f"needs the pipeline to require subgroups of {width} lanes, since {threads} is not a multiple of its usual "
            f"{profile.subgroup_size}; add `[WaveSize({width})]` ({vuid})"
        )
        yield Finding(place, message, severity="warning")


@RULES.device("device-workgroup-size", "error", "nvidia-h200")
def _workgroup_size(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The workgroup has more invocations than the device allows.

    Dispatch more workgroups instead. A size of 0, from a specialization constant that is not set, is refused too.

    ```
    [numthreads(64, {{32|16}}, 1)]
    ---
    floats[tid] = 0.0;
    ```
    """
    total, limit = prod(facts.workgroup_size or ()), profile.max_workgroup_invocations
    if total == 0:
        yield Finding(facts.workgroup_place, "cannot run an empty workgroup; give its constants values with `--set`")
    elif limit is None and total > _LEAST_INVOCATIONS:
        yield unknown(facts.workgroup_place, f"whether a workgroup can have {total} invocations")
    elif limit is not None and total > limit:
        yield Finding(facts.workgroup_place, f"allows {limit} invocations in a workgroup, and this one has {total}")


@RULES.device("device-shared-memory", "error", "nvidia-h200")
def _shared_memory(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The kernel uses more groupshared memory than the device has.

    Only the variables that the entry point reaches count. With matrices of workgroup scope, the driver keeps some of
    the memory for itself (VUID-RuntimeSpirv-maxComputeSharedMemorySize-10168).

    ```
    groupshared float staged[{{128|64}} * 128];
    ---
    staged[tid] = floats[tid];
    ```
    """
    if not facts.shared_variables:
        return
    used, limit = facts.shared_bytes, profile.max_shared_bytes
    largest, *others = sorted(facts.shared_variables, key=lambda variable: -variable.size)
    if limit is None:
        if used > _LEAST_SHARED_BYTES:
            yield unknown(largest.place, f"whether it has {used:,} bytes of groupshared memory")
        return
    has_workgroup_scope = any(type.scope is Scope.Workgroup for type in facts.matrix_types)
    reserved = profile.workgroup_scope_reserved_bytes or 0 if has_workgroup_scope else 0
    if used > limit - reserved:
        message = f"has {limit - reserved:,} bytes of groupshared memory, and `{facts.name}` uses {used:,}"
        message += f"; `{largest.name}` takes {largest.size:,}" if others else ""
        if reserved:
            message += (
                f"; workgroup scope reserves {reserved:,} more (VUID-RuntimeSpirv-maxComputeSharedMemorySize-10168)"
            )
        yield Finding(
            largest.place, message, tuple(Note(each.place, f"`{each.name}` takes {each.size:,}") for each in others)
        )
