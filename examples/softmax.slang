// The softmax of each row of a matrix of any size, with row reductions and clamped tensor loads.
//
// The scores reach 100, whose exponential overflows a float, so each row's largest score is taken off first.
//
//@ [run]
//@ values = { sizes = { rows = 70, columns = 150 } }
//@ groups = ["ceil(sizes.rows / ROWS)"]
//@ buffers.scores = { shape = ["sizes.rows", "sizes.columns"], fill = "random", low = 90, high = 100 }
//@ buffers.weights = { shape = ["sizes.rows", "sizes.columns"] }
//@ reference = "softmax.py:expected"

using namespace linalg;

#define ROWS 32
#define COLUMNS 64

// The whole workgroup holds one tile, and the driver shares out the elements.
typealias Tile = CoopMat<float, MemoryScope.Workgroup, ROWS, COLUMNS, CoopMatMatrixUse.MatrixAccumulator>;

static const float LOWEST = -3e38;

struct Sizes
{
    uint rows, columns;
};

[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<float> scores;
RWStructuredBuffer<float> weights;

float larger(float x, float y) { return max(x, y); }
float added(float x, float y) { return x + y; }

Tile exponentials(Tile tile)
{
    return tile.MapElement((uint row, uint column, float x) => exp(x));
}

[shader("compute")]
[numthreads(128, 1, 1)]
void softmax(uint3 group: SV_GroupID)
{
    // Past the matrix's edge, a load gives LOWEST, which weighs nothing, and a store is dropped.
    TensorLayout<2, CoopMatClampMode.Constant> blank;
    let whole = blank.Dimension(sizes.rows, sizes.columns).ClampValue(asint(LOWEST));
    uint top = group.x * ROWS;

    // A reduction fills each row of its result with one number, ready for element-wise arithmetic.
    var peak = Tile(LOWEST);
    for (uint left = 0; left < sizes.columns; left += COLUMNS)
    {
        let tile = Tile.Load(scores, 0, whole.Slice(top, ROWS, left, COLUMNS));
        peak = makeTuple(peak, tile).MapElement((uint row, uint column, float x, float y) => max(x, y));
    }
    peak = peak.ReduceRow<COLUMNS>(larger);

    var total = Tile(0.0);
    for (uint left = 0; left < sizes.columns; left += COLUMNS)
        total = total + exponentials(Tile.Load(scores, 0, whole.Slice(top, ROWS, left, COLUMNS)) - peak);
    total = total.ReduceRow<COLUMNS>(added);

    for (uint left = 0; left < sizes.columns; left += COLUMNS)
    {
        let slice = whole.Slice(top, ROWS, left, COLUMNS);
        let result = exponentials(Tile.Load(scores, 0, slice) - peak) / total;
        result.Store(weights, 0, slice);
    }
}
