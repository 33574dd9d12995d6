"""What the baseline kernels must compute."""

import numpy as np


def tensor(a, b):
    return a.astype(np.float64) @ b.astype(np.float64).T


def f16_tiled(args, **buffers):
    a, b, c = (buffers[name].astype(np.float64) for name in "ABC")
    return args.alpha * a @ b + args.beta * c
