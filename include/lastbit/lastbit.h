// Floating-point arithmetic that gives the same bits on the host, under CUDA and under HIP, whatever is fused
// or inlined around it. It needs C++17 and no library.
#pragma once

#include "arithmetic.h"
#include "cast.h"
#include "compare.h"
#include "exact_sum.h"
#include "products.h"
#include "quantize.h"
