// The field and the curve templates, compiled for AVX2. This is a file's first include from
// vrfd/edwards/ and its last from anywhere, and all that follows it may use AVX2.
#pragma once

// What other files share comes first, and so stays plain: the linker keeps any one copy of it.
#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "vrfd/edwards/base_tables.h"
#include "vrfd/edwards/steps.h"

#if !defined(__clang__)  // Clang is given -mavx2 for such files.
#pragma GCC target("avx2")
#endif

#include "vrfd/edwards/edwards_curve.h"
#include "vrfd/edwards/field25x4.h"
