// Settings for gemm_tensor.slang, which is not part of this project: give its folder with -I.
//
//@ [run]
//@ values = { sizes = { m = 4096, n = 4096, k = 4096 } }
//@ groups = ["sizes.n / TILE_N", "sizes.m / TILE_M"]
//@ buffers.a = { shape = ["sizes.m", "sizes.k"], fill = "random" }
//@ buffers.b = { shape = ["sizes.n", "sizes.k"], fill = "random" }
//@ buffers.c = { shape = ["sizes.m", "sizes.n"] }
//@ reference = "products.py:tensor"
//@ operations = "2 * sizes.m * sizes.n * sizes.k"

#include "gemm_tensor.slang"
