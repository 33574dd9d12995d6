// Y = X * W^T, where W is kept in 4 bits a weight and decoded as it is loaded.
//
// Every 32 weights of a row make a block of 20 bytes: a weight is `lowest + step * code`. Here the blocks are given as
// halves, so the codes are the bits of random numbers. m and n are multiples of TILE, and k of 32.
//
//@ [run]
//@ values = { sizes = { m = 64, n = 128, k = 96 } }
//@ groups = ["sizes.n / TILE", "sizes.m / TILE"]
//@ buffers.x = { shape = ["sizes.m", "sizes.k"], fill = "random" }
//@ buffers.w = { shape = ["sizes.n", "sizes.k / 32", 10], type = "half", fill = "random" }
//@ buffers.y = { shape = ["sizes.m", "sizes.n"] }
//@ reference = "decode_4bit.py:expected"

using namespace linalg;

#define TILE 64
#define BLOCK 32

typealias TileX = CoopMat<half, MemoryScope.Workgroup, TILE, BLOCK, CoopMatMatrixUse.MatrixA>;
typealias TileW = CoopMat<half, MemoryScope.Workgroup, BLOCK, TILE, CoopMatMatrixUse.MatrixB>;
typealias TileY = CoopMat<float, MemoryScope.Workgroup, TILE, TILE, CoopMatMatrixUse.MatrixAccumulator>;

struct Block
{
    half lowest;
    half step;
    uint codes[BLOCK / 8];  // eight in a word, the first in the lowest bits
};

struct Sizes
{
    uint m, n, k;
};

[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<half> x;
ByteAddressBuffer w;
RWStructuredBuffer<float> y;

// The load calls this for each element, with the block that holds it and its place in that block.
half decode(Block* block, uint whichBlock[2], uint inBlock[2])
{
    uint i = inBlock[1];
    uint code = (block.codes[i / 8] >> (i % 8 * 4)) & 15;
    return half(float(block.lowest) + float(block.step) * float(code));
}

[shader("compute")]
[numthreads(128, 1, 1)]
void decode4Bit(uint3 group: SV_GroupID)
{
    TensorLayout<2> blank;
    let layoutX = blank.Dimension(sizes.m, sizes.k);
    let layoutY = blank.Dimension(sizes.m, sizes.n);
    // BlockSize comes first, so that Dimension makes the strides count blocks. Sizes and slices still count weights.
    let layoutW = blank.BlockSize(1, BLOCK).Dimension(sizes.n, sizes.k);
    TensorView<2, false, 1, 0> transposed;

    uint row = group.y * TILE;
    uint column = group.x * TILE;
    var sum = TileY(0.0);
    for (uint i = 0; i < sizes.k; i += BLOCK)
    {
        let inputs = TileX.Load(x, 0, layoutX.Slice(row, TILE, i, BLOCK));
        let weights = TileW.Load<Block>(w, 0, layoutW.Slice(column, TILE, i, BLOCK), transposed, decode);
        sum = coopMatMulAdd<float, false>(inputs, weights, sum);
    }
    sum.Store(y, 0, layoutY.Slice(row, TILE, column, TILE));
}
