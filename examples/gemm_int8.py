"""What gemm_int8.slang must compute."""

import numpy as np


def expected(a, b, row_scales, column_scales):
    exact = a.astype(np.int64) @ b.astype(np.int64).T
    return {"c": exact * np.outer(row_scales, column_scales)}
