"""What mlp_training.slang must compute. The slopes of the loss are measured, so no calculus is shared."""

import numpy as np

NUDGE = 1e-5


def expected(inputs, targets, w1, b1, w2, b2):
    w1, b1, w2, b2 = (each.astype(np.float64) for each in (w1, b1, w2, b2))

    def loss():
        outputs = np.tanh(inputs @ w1.T + b1) @ w2.T + b2
        return np.sum((outputs - targets) ** 2) / 2

    return {"dw1": slopes(loss, w1), "db1": slopes(loss, b1), "dw2": slopes(loss, w2), "db2": slopes(loss, b2)}


def slopes(loss, parameters):
    result = np.empty_like(parameters)
    for index, value in np.ndenumerate(parameters):
        parameters[index] = value + NUDGE
        above = loss()
        parameters[index] = value - NUDGE
        result[index] = (above - loss()) / (2 * NUDGE)
        parameters[index] = value
    return result
