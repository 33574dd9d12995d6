"""What Vulkan 1.3 asks of a device for each SPIR-V capability and extension."""

from coopc.khronos.grammar import implied_capabilities

_ATOMIC_FLOAT = "VK_EXT_shader_atomic_float"
_ATOMIC_FLOAT_2 = "VK_EXT_shader_atomic_float2"
_MATRIX = "VK_KHR_cooperative_matrix"
_MATRIX_2 = "VK_NV_cooperative_matrix2"

# Atomics have no feature here because theirs depends on the storage class: see `atomic_feature`.
_WITHOUT_FEATURE = (
    "Shader Matrix DeviceGroup ImageQuery DerivativeControl Sampled1D Image1D SampledBuffer ImageBuffer "
    "StorageImageExtendedFormats StorageImageReadWithoutFormat StorageImageWriteWithoutFormat ShaderNonUniform "
    "Int64Atomics AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat16MinMaxEXT "
    "AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve "
    "RoundingModeRTE RoundingModeRTZ ShaderClockKHR"
)

# Capability: its feature, and the extension that defines the feature unless Vulkan 1.3 does.
_FEATURES = {
    "Float16": ("shaderFloat16", ""),
    "Float64": ("shaderFloat64", ""),
    "Int8": ("shaderInt8", ""),
    "Int16": ("shaderInt16", ""),
    "Int64": ("shaderInt64", ""),
    "StorageBuffer8BitAccess": ("storageBuffer8BitAccess", ""),
    "StorageBuffer16BitAccess": ("storageBuffer16BitAccess", ""),
    "UniformAndStorageBuffer8BitAccess": ("uniformAndStorageBuffer8BitAccess", ""),
    "UniformAndStorageBuffer16BitAccess": ("uniformAndStorageBuffer16BitAccess", ""),
    "StoragePushConstant8": ("storagePushConstant8", ""),
    "StoragePushConstant16": ("storagePushConstant16", ""),
    "VulkanMemoryModel": ("vulkanMemoryModel", ""),
    "VulkanMemoryModelDeviceScope": ("vulkanMemoryModelDeviceScope", ""),
    "PhysicalStorageBufferAddresses": ("bufferDeviceAddress", ""),
    "VariablePointers": ("variablePointers", ""),
    "VariablePointersStorageBuffer": ("variablePointersStorageBuffer", ""),
    "RuntimeDescriptorArray": ("runtimeDescriptorArray", ""),
    "StorageBufferArrayDynamicIndexing": ("shaderStorageBufferArrayDynamicIndexing", ""),
    "UniformBufferArrayDynamicIndexing": ("shaderUniformBufferArrayDynamicIndexing", ""),
    "StorageBufferArrayNonUniformIndexing": ("shaderStorageBufferArrayNonUniformIndexing", ""),
    "UniformBufferArrayNonUniformIndexing": ("shaderUniformBufferArrayNonUniformIndexing", ""),
    "DotProduct": ("shaderIntegerDotProduct", ""),
    "DotProductInputAll": ("shaderIntegerDotProduct", ""),
    "DotProductInput4x8Bit": ("shaderIntegerDotProduct", ""),
    "DotProductInput4x8BitPacked": ("shaderIntegerDotProduct", ""),
    "GroupNonUniform": ("VK_SUBGROUP_FEATURE_BASIC_BIT", ""),
    "GroupNonUniformVote": ("VK_SUBGROUP_FEATURE_VOTE_BIT", ""),
    "GroupNonUniformArithmetic": ("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", ""),
    "GroupNonUniformBallot": ("VK_SUBGROUP_FEATURE_BALLOT_BIT", ""),
    "GroupNonUniformShuffle": ("VK_SUBGROUP_FEATURE_SHUFFLE_BIT", ""),
    "GroupNonUniformShuffleRelative": ("VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT", ""),
    "GroupNonUniformClustered": ("VK_SUBGROUP_FEATURE_CLUSTERED_BIT", ""),
    "GroupNonUniformQuad": ("VK_SUBGROUP_FEATURE_QUAD_BIT", ""),
    "GroupNonUniformPartitionedEXT": ("VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV", "VK_NV_shader_subgroup_partitioned"),
    "GroupNonUniformRotateKHR": ("shaderSubgroupRotate", "VK_KHR_shader_subgroup_rotate"),
    "QuadControlKHR": ("shaderQuadControl", "VK_KHR_shader_quad_control"),
    "ExpectAssumeKHR": ("shaderExpectAssume", "VK_KHR_shader_expect_assume"),
    "FloatControls2": ("shaderFloatControls2", "VK_KHR_shader_float_controls2"),
    "UntypedPointersKHR": ("shaderUntypedPointers", "VK_KHR_shader_untyped_pointers"),
    "ShaderSMBuiltinsNV": ("shaderSMBuiltins", "VK_NV_shader_sm_builtins"),
    "AtomicFloat16VectorNV": ("shaderFloat16VectorAtomics", "VK_NV_shader_atomic_float16_vector"),
    "WorkgroupMemoryExplicitLayoutKHR": ("workgroupMemoryExplicitLayout", "VK_KHR_workgroup_memory_explicit_layout"),
    "ReplicatedCompositesEXT": ("shaderReplicatedComposites", "VK_EXT_shader_replicated_composites"),
    "BFloat16TypeKHR": ("shaderBFloat16Type", "VK_KHR_shader_bfloat16"),
    "BFloat16DotProductKHR": ("shaderBFloat16DotProduct", "VK_KHR_shader_bfloat16"),
    "BFloat16CooperativeMatrixKHR": ("shaderBFloat16CooperativeMatrix", "VK_KHR_shader_bfloat16"),
    "Float8EXT": ("shaderFloat8", "VK_EXT_shader_float8"),
    "Float8CooperativeMatrixEXT": ("shaderFloat8CooperativeMatrix", "VK_EXT_shader_float8"),
    "CooperativeMatrixKHR": ("cooperativeMatrix", _MATRIX),
    "CooperativeMatrixConversionsNV": ("cooperativeMatrixConversions", _MATRIX_2),
    "CooperativeMatrixReductionsNV": ("cooperativeMatrixReductions", _MATRIX_2),
    "CooperativeMatrixPerElementOperationsNV": ("cooperativeMatrixPerElementOperations", _MATRIX_2),
    "CooperativeMatrixTensorAddressingNV": ("cooperativeMatrixTensorAddressing", _MATRIX_2),
    "CooperativeMatrixBlockLoadsNV": ("cooperativeMatrixBlockLoads", _MATRIX_2),
    "TensorAddressingNV": ("cooperativeMatrixTensorAddressing", _MATRIX_2),
    "CooperativeVectorNV": ("cooperativeVector", "VK_NV_cooperative_vector"),
    "CooperativeVectorTrainingNV": ("cooperativeVectorTraining", "VK_NV_cooperative_vector"),
}

_FEATURE_EXTENSIONS = {
    **dict(_FEATURES.values()),
    "cooperativeMatrixWorkgroupScope": _MATRIX_2,
    "cooperativeMatrixFlexibleDimensions": _MATRIX_2,
    "shaderSubgroupRotateClustered": "VK_KHR_shader_subgroup_rotate",
    "shaderSubgroupClock": "VK_KHR_shader_clock",
    "shaderDeviceClock": "VK_KHR_shader_clock",
}

# SPIR-V extensions that are enabled by a Vulkan extension alone.
_EXTENSIONS = {
    "SPV_KHR_shader_clock": "VK_KHR_shader_clock",
    "SPV_KHR_maximal_reconvergence": "VK_KHR_shader_maximal_reconvergence",
    "SPV_KHR_shader_ballot": "VK_EXT_shader_subgroup_ballot",
    "SPV_KHR_subgroup_vote": "VK_EXT_shader_subgroup_vote",
    "SPV_NV_cooperative_matrix": "VK_NV_cooperative_matrix",
}
_OTHER_APIS = {"Kernel", "Addresses", "Linkage", "AtomicStorage"}
_PREREQUISITES = {_MATRIX_2: _MATRIX, _ATOMIC_FLOAT_2: _ATOMIC_FLOAT}


def is_known_capability(capability: str) -> bool:
    return capability in _FEATURES or capability in _WITHOUT_FEATURE.split()


def is_forbidden_capability(capability: str) -> bool:
    """Whether it belongs to OpenCL or OpenGL alone."""
    return not _OTHER_APIS.isdisjoint({capability, *implied_capabilities(capability)})


def capability_feature(capability: str) -> str | None:
    return _FEATURES[capability][0] if capability in _FEATURES else None


def atomic_feature(is_shared: bool, is_float: bool, bits: int, operation: str) -> str | None:
    """`operation` is `Add`, `MinMax`, or empty for loads, stores and exchanges."""
    place = "Shared" if is_shared else "Buffer"
    if is_float:
        return f"shader{place}Float{bits}Atomic{operation or 's'}"
    return f"shader{place}Int64Atomics" if bits == 64 else None


def enabling_extensions(name: str) -> tuple[str, ...]:
    """The device extensions that a Vulkan feature or a SPIR-V extension needs."""
    if name.startswith(("shaderBufferFloat", "shaderSharedFloat")):
        extension = _ATOMIC_FLOAT_2 if "Float16" in name or name.endswith("MinMax") else _ATOMIC_FLOAT
    else:
        extension = _FEATURE_EXTENSIONS.get(name) or _EXTENSIONS.get(name, "")
    return tuple(each for each in (extension, _PREREQUISITES.get(extension)) if each)
