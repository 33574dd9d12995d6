"""Where each test runs. `COOPLS_TEST_NVIDIA=1` says that the Vulkan device is an NVIDIA GPU and not lavapipe."""

import os
from functools import partial

import numpy as np
import pytest

from support import running

BOTH = ["cpu", "vulkan"]
IS_NVIDIA = bool(os.environ.get("COOPLS_TEST_NVIDIA"))


def run_on(on, source, groups=(1, 1, 1), values=None, **arrays):
    """Gives each buffer the type and shape of the array that it started from."""
    buffers = running.run(source, on, groups, values, **arrays)
    return {name: np.frombuffer(buffers[name].tobytes(), a.dtype).reshape(a.shape) for name, a in arrays.items()}


@pytest.fixture(params=BOTH)
def run(request):
    return partial(run_on, request.param)


@pytest.fixture
def tile(run):
    """The side of the smallest tile where `run` runs. lavapipe takes seconds to compile products of larger ones."""
    return 8 if run.args == ("vulkan",) and not IS_NVIDIA else 16


@pytest.fixture(params=BOTH if IS_NVIDIA else ["cpu"])
def run_nvidia(request):
    """For what lavapipe lacks: tensor addressing, workgroup scope, BFloat16 and cooperative vectors."""
    return partial(run_on, request.param)


@pytest.fixture
def run_cpu():
    """For what an H200 lacks too, such as FP8 matrices and saturation."""
    return partial(run_on, "cpu")
