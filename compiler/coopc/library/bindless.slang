// Resources that are found through handles, which is checked but not compiled. templates.py explains the tables.

/// A resource that is bound through a descriptor.
interface IOpaqueDescriptor
{
    /// A bindless reference to such a resource.
    typealias Handle = DescriptorHandle<This>;
}

//| $Heap    | $heap
//| Resource | textures and buffers
//| Sampler  | samplers

extension<T : IOpaqueDescriptor> T
{
    /// The resource that a handle refers to.
    [__implicit] [__unsupported("bindless resources")]
    __init(DescriptorHandle<T> handle);

    [__implicit] [__unsupported("bindless resources")]
    __init(Untyped$HeapHandle handle);
}

/// A bindless reference to a resource: plain data that is used as if it were a `T`.
[__unsupported("bindless resources")]
struct DescriptorHandle<T> : IComparable
{
    /// The handle with these bits.
    __init(uint2 bits);

    __init(uint64_t bits);

    /// Whether both refer to one resource.
    bool equals(This other);

    /// Orders handles by their bits.
    bool lessThan(This other);

    /// Orders handles by their bits.
    bool lessThanOrEquals(This other);
}

extension vector<uint, 2>
{
    /// The bits of a handle.
    [__unsupported("bindless resources")]
    __init<T>(DescriptorHandle<T> handle);
}

/// Returns the resource that a handle refers to.
[__unsupported("bindless resources")]
T operator*<T>(DescriptorHandle<T> handle);

//| $resolve
//| getDescriptorFromHandle
//| defaultGetDescriptorFromHandle

/// Returns the resource that a handle refers to.
[__unsupported("bindless resources")]
T $resolve<T>(DescriptorHandle<T> handle);

/// Marks a handle as one that may differ between invocations.
[__unsupported("bindless resources")]
DescriptorHandle<T> nonuniform<T>(DescriptorHandle<T> handle);

/// An entry of the heap of $heap, which becomes whichever of them it is assigned to.
[__unsupported("bindless resources")]
struct Untyped$HeapHandle {}

[__unsupported("bindless resources")]
struct __$HeapHeap
{
    __subscript(uint index) -> Untyped$HeapHandle { get; }
}

/// All $heap that the host has put in its heap, by index.
static const __$HeapHeap $HeapDescriptorHeap = {};

/// Makes a value of the interface `T` from the number that the host gave its type, and its bytes.
[__unsupported("dynamic dispatch")]
T createDynamicObject<T, U>(uint typeId, U value);

[__unsupported("dynamic dispatch")]
T createDynamicObject<T>(uint typeId);
