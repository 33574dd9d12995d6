"""Times the CPU reference, sanitizer included, on a tiled GEMM that stages through groupshared memory.

python benchmarks/reference_gemm.py [SIZE...]
"""

import statistics
import sys

import numpy as np

from coopls.run import Runner, RunRequest

REPEATS = 3
BLOCK = 64
KERNEL = """
using namespace linalg;
typealias Tile<T : ICoopElement, let Use : CoopMatMatrixUse> = CoopMat<T, MemoryScope.Subgroup, 16, 16, Use>;
static const CoopMatMatrixLayout Rows = CoopMatMatrixLayout.RowMajor;

uniform uint size;
StructuredBuffer<half> a, b;
RWStructuredBuffer<float> c;
groupshared half left[64 * 32], right[32 * 64];

// A workgroup computes 64 x 64 of c, and each of its four subgroups 16 rows of that.
[numthreads(128, 1, 1)]
void main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex)
{
    let corner = group.xy * 64;
    let row = WaveGetWaveIndex() * 16;
    Tile<float, CoopMatMatrixUse.MatrixAccumulator> sums[4];
    for (int j = 0; j < 4; j++)
        sums[j].clear();
    for (uint depth = 0; depth < size; depth += 32)
    {
        for (uint i = thread; i < 64 * 32; i += 128)
        {
            left[i] = a[(corner.y + i / 32) * size + depth + i % 32];
            right[i] = b[(depth + i / 64) * size + corner.x + i % 64];
        }
        GroupMemoryBarrierWithGroupSync();
        for (uint k = 0; k < 32; k += 16)
        {
            let x = Tile<half, CoopMatMatrixUse.MatrixA>.Load<Rows>(left, row * 32 + k, 32);
            for (int j = 0; j < 4; j++)
            {
                let y = Tile<half, CoopMatMatrixUse.MatrixB>.Load<Rows>(right, k * 64 + j * 16, 64);
                sums[j] = coopMatMulAdd<float, false>(x, y, sums[j]);
            }
        }
        GroupMemoryBarrierWithGroupSync();
    }
    for (int j = 0; j < 4; j++)
        sums[j].Store<Rows>(c, (corner.y + row) * size + corner.x + j * 16, size);
}
"""


def seconds(runner: Runner, size: int) -> float:
    a, b = np.random.default_rng(0).integers(-4, 5, (2, size, size)).astype(np.float16)
    buffers = {"a": a, "b": b, "c": np.zeros((size, size), np.float32)}
    request = RunRequest(on="cpu", groups=(size // BLOCK, size // BLOCK), values={"size": size}, buffers=buffers)
    result = runner.run("gemm.slang", request, sources={"gemm.slang": KERNEL})
    if not result.succeeded or result.timing is None:
        sys.exit(f"the run failed: {result.error or result.findings}")
    if not np.array_equal(result.buffers["c"].array, a.astype(np.float32) @ b.astype(np.float32)):
        sys.exit(f"the product is wrong at size {size}")
    return result.timing.median


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [128, 256, 512, 1024]
    if any(size <= 0 or size % BLOCK for size in sizes):
        sys.exit(f"sizes must be multiples of {BLOCK}")
    print(f"{'size':>6} {'seconds':>8} {'ns per multiply-add':>20}")
    with Runner() as runner:
        for size in sizes:
            median = statistics.median(seconds(runner, size) for _ in range(REPEATS))
            print(f"{size:>6} {median:>8.3f} {median / size**3 * 1e9:>20.1f}")


if __name__ == "__main__":
    main()
