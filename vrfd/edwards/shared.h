// What the files that are compiled for one kind of processor share with all others. They include
// it before they name their target, so that it stays plain: the linker keeps any one copy of it.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstring>
#include <utility>

#include "vrfd/edwards/base_tables.h"
#include "vrfd/edwards/steps.h"
#include "vrfd/subgroup.h"
