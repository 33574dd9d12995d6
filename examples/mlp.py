"""What mlp.slang must compute."""

import numpy as np


def expected(inputs, w1, b1, w2, b2, w3, b3):
    first = np.maximum(inputs.astype(np.float64) @ w1.T + b1, 0)
    second = np.maximum(first @ w2.T + b2, 0)
    return {"outputs": second @ w3.T + b3}
