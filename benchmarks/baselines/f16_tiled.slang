// Settings for gemm_f16_tiled.slang, which is not part of this project: give its folder with -I.
//
//@ [run]
//@ values = { args = { M = 4096, N = 4096, K = 4096, alpha = 1.5, beta = 0.5 } }
//@ groups = ["args.N / BN", "args.M / BM"]
//@ buffers.A = { shape = ["args.M", "args.K"], fill = "random" }
//@ buffers.B = { shape = ["args.K", "args.N"], fill = "random" }
//@ buffers.C = { shape = ["args.M", "args.N"], fill = "random" }
//@ reference = "products.py:f16_tiled"
//@ operations = "2 * args.M * args.N * args.K"

#include "gemm_f16_tiled.slang"
