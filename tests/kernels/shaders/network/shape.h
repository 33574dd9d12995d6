// Shared with the host.
#pragma once

#ifdef __cplusplus
#include <cstdint>
#endif

#define WIDTH 16
#define DEPTH 3
#ifndef LAST_OFFSET
#define LAST_OFFSET 1152
#endif

static const uint32_t kOffsets[DEPTH] = { 0, 576, LAST_OFFSET };
