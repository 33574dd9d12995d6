"""Short names for the cooperative types, and data whose sums and products are exact."""

import numpy as np

MATRICES = """
using namespace linalg;
static const CoopMatMatrixLayout Rows = CoopMatMatrixLayout.RowMajor, Columns = CoopMatMatrixLayout.ColumnMajor;
""" + "".join(
    f"typealias {name}<T : ICoopElement, let M : int = 16, let N : int = 16> = "
    f"CoopMat<T, MemoryScope.Subgroup, M, N, CoopMatMatrixUse.{use}>;\n"
    for name, use in (("A", "MatrixA"), ("B", "MatrixB"), ("Acc", "MatrixAccumulator"))
)


def whole_numbers(shape, dtype=np.float32, low=-8, high=9, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def zeros(shape, dtype=np.float32):
    return np.zeros(shape, dtype)
