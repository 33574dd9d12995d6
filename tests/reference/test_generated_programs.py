"""The CPU reference and a Vulkan driver agree on generated programs. `COOPLS_TEST_PROGRAMS` tries more of them."""

import os

import numpy as np
import pytest

from support.programs import GROUPS, OUTPUTS, THREADS, generate
from support.running import run


@pytest.mark.parametrize("seed", range(int(os.environ.get("COOPLS_TEST_PROGRAMS", "5"))))
def test_both_back_ends_agree(seed):
    source, random = generate(seed), np.random.default_rng(seed)
    inputs = (random.integers(-(2**31), 2**31, 64) >> random.integers(0, 31, 64)).astype(np.int32)
    outputs = np.zeros((GROUPS * THREADS, OUTPUTS), np.uint32)
    cpu, vulkan = (
        run(source, on, (GROUPS, 1, 1), inputs=inputs, outputs=outputs)["outputs"] for on in ("cpu", "vulkan")
    )
    assert len(np.unique(cpu)) > THREADS
    np.testing.assert_array_equal(cpu, vulkan, source)
