"""Times a first and a second Run of a small kernel on Vulkan, as the editor asks for them, and a whole `coopls run`."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from coopls.run import Runner, RunRequest

TARGET_SECONDS = 0.3

KERNEL = """
using namespace linalg;
StructuredBuffer<half> a;
StructuredBuffer<half> b;
RWStructuredBuffer<float> c;
typealias A = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixA>;
typealias B = CoopMat<half, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixB>;
typealias C = CoopMat<float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator>;

[numthreads(32, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    var sum = C(0.0);
    for (uint k = 0; k < 64; k += 16)
    {
        let left = A.Load<CoopMatMatrixLayout.RowMajor>(a, group.y * 16 * 64 + k, 64);
        let right = B.Load<CoopMatMatrixLayout.RowMajor>(b, k * 64 + group.x * 16, 64);
        sum = coopMatMulAdd<float, false>(left, right, sum);
    }
    sum.Store<CoopMatMatrixLayout.RowMajor>(c, group.y * 16 * 64 + group.x * 16, 64);
}
"""
SETTINGS = """//@ [run]
//@ groups = [4, 4]
//@ buffers = { a.shape = [64, 64], b.shape = [64, 64], c.shape = [64, 64] }
//@ reference = "cpu"
"""


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(label: str, path: Path) -> float:
    """The time of the second Run."""
    with Runner() as runner:

        def run() -> None:
            result = runner.run(path, RunRequest(on="vulkan"))
            if result.verdict != "pass":
                sys.exit(result.error or "the kernel's results are wrong")

        first, second, *later = (seconds(run) for _ in range(12))
    command = [sys.executable, "-c", "from coopls.cli import main; main()", "run", str(path), "--on", "vulkan"]
    whole = [seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(5)]
    times = (first, second, statistics.median(later), statistics.median(whole))
    print(f"{label:<14}" + "".join(f"{1000 * each:>13.0f} ms" for each in times))
    return second


def main() -> None:
    print(" " * 14 + "".join(f"{title:>16}" for title in ("first Run", "second Run", "later Runs", "whole command")))
    with tempfile.TemporaryDirectory() as folder:
        slowest = 0.0
        for label, text in (("with settings", SETTINGS + KERNEL), ("no settings", KERNEL)):
            path = Path(folder, f"{label}.slang")
            path.write_text(text)
            slowest = max(slowest, measure(label, path))
    if slowest > TARGET_SECONDS:
        sys.exit(f"a second Run should take under {1000 * TARGET_SECONDS:.0f} ms")


if __name__ == "__main__":
    main()
