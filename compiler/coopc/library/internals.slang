// Helpers of slangc's own library that kernels borrow for generic code. templates.py explains the tables.

[__builtin("bit_cast")]
T __slang_noop_cast<T, U>(U value);

bool __type_equals<T, U>() { return T is U; }

bool __type_equals<T, U>(T a, U b) { return T is U; }

//| $Test       | $holds
//| Bool        | T is bool
//| Half        | T is half
//| Float       | T is __BuiltinFloatingPointType
//| CoopFloat   | T is IFloatingPointCoopElement
//| Int         | T is __BuiltinIntegerType
//| SignedInt   | __isInt<T>() && (T is __BuiltinSignedArithmeticType)
//| UnsignedInt | __isInt<T>() && !(T is __BuiltinSignedArithmeticType)

bool __is$Test<T>() { return $holds; }

T __default<T>() { return {}; }

//| $measure           | $bytes
//| sizeOf             | sizeof(T)
//| alignOf            | alignof(T)
//| naturalAlignmentOf | alignof(T)
//| naturalStrideOf    | __stride<T, ScalarDataLayout>()

int __$measure<T>() { return int($bytes); }

int __$measure<T>(T value) { return int($bytes); }

// These concern the targets that are text.

//| $Requirement
//| TargetExtension
//| Prelude

void __require$Requirement(String text) {}

//| $Bytes              | $Structured
//| ByteAddressBuffer   | StructuredBuffer
//| RWByteAddressBuffer | RWStructuredBuffer

[__unsupported("pointers to whole buffers")]
$Structured<T> __getEquivalentStructuredBuffer<T>($Bytes buffer);

[__unsupported("pointers to whole buffers")]
Ptr<uint[]> __getByteAddressBufferPtr($Bytes buffer);

[__unsupported("pointers to whole buffers")]
Ptr<T[]> __getStructuredBufferPtr<T, L : IBufferDataLayout>($Structured<T, L> buffer);
