// A perceptron of three layers, with cooperative vectors. Each thread takes one sample through the whole network.
//
// The weights are given row-major, a row for each output, and the run converts them to the device's own layout.
// That layout may be larger, so each matrix has a buffer to itself.
//
//@ [run]
//@ values = { batch = { count = 200 } }
//@ threads = ["batch.count"]
//@ buffers.inputs = { shape = ["batch.count", "INPUTS"], fill = "random" }
//@ buffers.w1 = { shape = ["HIDDEN", "INPUTS"], fill = "random", low = -0.4, high = 0.4 }
//@ buffers.w2 = { shape = ["HIDDEN", "HIDDEN"], fill = "random", low = -0.3, high = 0.3 }
//@ buffers.w3 = { shape = ["OUTPUTS", "HIDDEN"], fill = "random", low = -0.3, high = 0.3 }
//@ buffers.b1 = { shape = "HIDDEN", fill = "random" }
//@ buffers.b2 = { shape = "HIDDEN", fill = "random" }
//@ buffers.b3 = { shape = "OUTPUTS", fill = "random" }
//@ buffers.outputs = { shape = ["batch.count", "OUTPUTS"] }
//@ reference = "mlp.py:expected"
//@ operations = "2 * batch.count * HIDDEN * (INPUTS + HIDDEN + OUTPUTS)"

#define INPUTS 32
#define HIDDEN 64
#define OUTPUTS 16

struct Batch
{
    uint count;
};

[[vk::push_constant]] ConstantBuffer<Batch> batch;
StructuredBuffer<half> inputs;
StructuredBuffer<half> w1;
StructuredBuffer<half> w2;
StructuredBuffer<half> w3;
StructuredBuffer<half> b1;
StructuredBuffer<half> b2;
StructuredBuffer<half> b3;
RWStructuredBuffer<half> outputs;

// weights * x + biases. An optimal layout has no stride, so the last argument is 0.
CoopVec<half, M> layer<let M : int, let K : int>(
    CoopVec<half, K> x, StructuredBuffer<half> weights, StructuredBuffer<half> biases)
{
    return coopVecMatMulAdd<half, M>(
        x, CoopVecComponentType.Float16,
        weights, 0, CoopVecComponentType.Float16,
        biases, 0, CoopVecComponentType.Float16,
        CoopVecMatrixLayout.InferencingOptimal, false, 0);
}

CoopVec<half, HIDDEN> relu(CoopVec<half, HIDDEN> x)
{
    return max(x, CoopVec<half, HIDDEN>(0.0h));
}

[shader("compute")]
[numthreads(64, 1, 1)]
void infer(uint3 thread: SV_DispatchThreadID)
{
    // Unlike a matrix, a vector belongs to one thread, so threads are free to leave early.
    if (thread.x >= batch.count)
        return;

    // The offsets of vectors count bytes, whatever the buffer's type.
    int index = int(thread.x);
    let x = coopVecLoad<INPUTS>(inputs, index * INPUTS * sizeof(half));
    let first = relu(layer<HIDDEN, INPUTS>(x, w1, b1));
    let second = relu(layer<HIDDEN, HIDDEN>(first, w2, b2));
    let y = layer<OUTPUTS, HIDDEN>(second, w3, b3);
    y.store(outputs, index * OUTPUTS * sizeof(half));
}
