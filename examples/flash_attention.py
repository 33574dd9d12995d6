"""What flash_attention.slang must compute: attention by its definition, with all of a head's scores at once."""

import numpy as np


def expected(q, k, v):
    return {"output": np.stack([attend(*head) for head in zip(q, k, v, strict=True)])}


def attend(q, k, v):
    scores = q.astype(np.float64) @ k.astype(np.float64).T / np.sqrt(q.shape[1])
    weights = np.tril(np.exp(scores))
    return weights @ v.astype(np.float64) / weights.sum(axis=1, keepdims=True)
