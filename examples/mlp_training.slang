// A training step of y = w2 * tanh(w1 * x + b1) + b2: the forward pass, then the gradients of half the squared error.
//
// Each thread takes one sample, and adds its share to the gradients atomically. An optimiser would follow in another
// dispatch, since weights must not change while they are read. The sums are halves, as not every device adds floats,
// so keep a batch to some hundreds of samples.
//
//@ [run]
//@ values = { batch = { count = 100 } }
//@ threads = ["batch.count"]
//@ buffers.inputs = { shape = ["batch.count", "INPUTS"], fill = "random" }
//@ buffers.targets = { shape = ["batch.count", "OUTPUTS"], fill = "random" }
//@ buffers.w1 = { shape = ["HIDDEN", "INPUTS"], fill = "random", low = -0.4, high = 0.4 }
//@ buffers.w2 = { shape = ["OUTPUTS", "HIDDEN"], fill = "random", low = -0.3, high = 0.3 }
//@ buffers.b1 = { shape = "HIDDEN", fill = "random", low = -0.1, high = 0.1 }
//@ buffers.b2 = { shape = "OUTPUTS", fill = "random", low = -0.1, high = 0.1 }
//@ buffers.dw1 = { shape = ["HIDDEN", "INPUTS"] }
//@ buffers.dw2 = { shape = ["OUTPUTS", "HIDDEN"] }
//@ buffers.db1 = { shape = "HIDDEN" }
//@ buffers.db2 = { shape = "OUTPUTS" }
//@ reference = "mlp_training.py:expected"
//@ tolerance = 0.03    # every addition rounds to a half, in whatever order the threads arrive

#define INPUTS 16
#define HIDDEN 32
#define OUTPUTS 8

// Outer products need this layout. The run converts the weights to it, and the gradients back to rows.
static const CoopVecMatrixLayout LAYOUT = CoopVecMatrixLayout.TrainingOptimal;
static const CoopVecComponentType HALF = CoopVecComponentType.Float16;

struct Batch
{
    uint count;
};

[[vk::push_constant]] ConstantBuffer<Batch> batch;
StructuredBuffer<half> inputs;
StructuredBuffer<half> targets;
StructuredBuffer<half> w1;
StructuredBuffer<half> w2;
StructuredBuffer<half> b1;
StructuredBuffer<half> b2;
RWStructuredBuffer<half> dw1;
RWStructuredBuffer<half> dw2;
RWStructuredBuffer<half> db1;
RWStructuredBuffer<half> db2;

[shader("compute")]
[numthreads(64, 1, 1)]
void train(uint3 thread: SV_DispatchThreadID)
{
    if (thread.x >= batch.count)
        return;

    int index = int(thread.x);
    let x = coopVecLoad<INPUTS>(inputs, index * INPUTS * sizeof(half));
    let hidden = tanh(coopVecMatMulAdd<half, HIDDEN>(x, HALF, w1, 0, HALF, b1, 0, HALF, LAYOUT, false, 0));
    let y = coopVecMatMulAdd<half, OUTPUTS>(hidden, HALF, w2, 0, HALF, b2, 0, HALF, LAYOUT, false, 0);

    // A weight's gradient is its output's error times its input, and a bias's is that error alone.
    let outputError = y - coopVecLoad<OUTPUTS>(targets, index * OUTPUTS * sizeof(half));
    coopVecOuterProductAccumulate(outputError, hidden, dw2, 0, 0, LAYOUT, HALF);
    coopVecReduceSumAccumulate(outputError, db2, 0);

    // The error goes back through the same weights, transposed, and then through the slope of tanh.
    let slope = CoopVec<half, HIDDEN>(1.0h) - hidden * hidden;
    let hiddenError = coopVecMatMul<half, HIDDEN>(outputError, HALF, w2, 0, HALF, LAYOUT, true, 0) * slope;
    coopVecOuterProductAccumulate(hiddenError, x, dw1, 0, 0, LAYOUT, HALF);
    coopVecReduceSumAccumulate(hiddenError, db1, 0);
}
