// Causal attention, softmax(Q * K^T / sqrt(WIDTH)) * V, without ever storing the scores.
//
// A workgroup takes BLOCK queries of one head, and walks over the keys up to them a block at a time. Whenever a row's
// largest score grows, what the row has summed so far is scaled down to match. length is a multiple of BLOCK.
//
//@ [run]
//@ values = { sizes = { heads = 2, length = 192 } }
//@ groups = ["sizes.heads", "sizes.length / BLOCK"]
//@ buffers.q = { shape = ["sizes.heads", "sizes.length", "WIDTH"], fill = "random", low = -2, high = 2 }
//@ buffers.k = { shape = ["sizes.heads", "sizes.length", "WIDTH"], fill = "random", low = -2, high = 2 }
//@ buffers.v = { shape = ["sizes.heads", "sizes.length", "WIDTH"], fill = "random" }
//@ buffers.output = { shape = ["sizes.heads", "sizes.length", "WIDTH"] }
//@ reference = "flash_attention.py:expected"
//@ operations = "2 * sizes.heads * sizes.length * sizes.length * WIDTH"

using namespace linalg;

#ifndef WIDTH
#define WIDTH 64    // of a head
#endif
#ifndef BLOCK
#define BLOCK 64
#endif

typealias Queries = CoopMat<half, MemoryScope.Workgroup, BLOCK, WIDTH, CoopMatMatrixUse.MatrixA>;
typealias Keys = CoopMat<half, MemoryScope.Workgroup, WIDTH, BLOCK, CoopMatMatrixUse.MatrixB>;
typealias Values = CoopMat<half, MemoryScope.Workgroup, BLOCK, WIDTH, CoopMatMatrixUse.MatrixB>;
typealias Scores = CoopMat<float, MemoryScope.Workgroup, BLOCK, BLOCK, CoopMatMatrixUse.MatrixAccumulator>;
typealias Weights = CoopMat<half, MemoryScope.Workgroup, BLOCK, BLOCK, CoopMatMatrixUse.MatrixA>;
typealias Output = CoopMat<float, MemoryScope.Workgroup, BLOCK, WIDTH, CoopMatMatrixUse.MatrixAccumulator>;

static const float LOWEST = -1e30;

struct Sizes
{
    uint heads, length;
};

[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<half> q;
StructuredBuffer<half> k;
StructuredBuffer<half> v;
RWStructuredBuffer<float> output;

float larger(float x, float y) { return max(x, y); }
float added(float x, float y) { return x + y; }

Scores exponentials(Scores scores)
{
    return scores.MapElement((uint row, uint column, float x) => exp(x));
}

// The rows of one block of one head, in any of the four buffers.
TensorLayout<2> block(uint head, uint index)
{
    TensorLayout<2> blank;
    let whole = blank.Dimension(sizes.heads * sizes.length, WIDTH);
    return whole.Slice(head * sizes.length + index * BLOCK, BLOCK, 0, WIDTH);
}

[shader("compute")]
[numthreads(128, 1, 1)]
void flashAttention(uint3 group: SV_GroupID)
{
    uint head = group.x;
    uint own = group.y;
    let queries = Queries.Load(q, 0, block(head, own));
    TensorView<2, false, 1, 0> transposed;

    var peak = Scores(LOWEST);  // each row's largest score so far, in every column
    var total = Scores(0.0);    // the weights so far, yet to be summed along the rows
    var sum = Output(0.0);
    for (uint other = 0; other <= own; other++)
    {
        let keys = Keys.Load(k, 0, block(head, other), transposed);
        var scores = coopMatMulAdd<float, false>(queries, keys, Scores(0.0)) * rsqrt(float(WIDTH));

        // Only the block on the diagonal has keys that come after their query.
        if (other == own)
            scores = scores.MapElement((uint row, uint column, float x) => column <= row ? x : LOWEST);

        let newPeak = makeTuple(peak, scores.ReduceRow<BLOCK>(larger))
            .MapElement((uint row, uint column, float x, float y) => max(x, y));
        let weights = exponentials(scores - newPeak);
        let fade = exponentials(peak - newPeak);
        peak = newPeak;
        total = total * fade + weights;

        // The weights become the left operand of a product without a trip through a buffer.
        // Each row of `fade` is one number, so reducing it merely changes its width.
        let values = Values.Load(v, 0, block(head, other));
        sum = coopMatMulAdd<float, false>(Weights(weights), values, sum * fade.ReduceRow<WIDTH>(larger));
    }

    let result = sum / total.ReduceRow<WIDTH>(added);
    result.Store(output, 0, block(head, own));
}
