"""What softmax.slang must compute. Doubles hold these exponentials as they are."""

import numpy as np


def expected(scores):
    powers = np.exp(scores.astype(np.float64))
    return {"weights": powers / powers.sum(axis=1, keepdims=True)}
