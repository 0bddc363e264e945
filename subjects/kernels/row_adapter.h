// Calls a function that takes whole rows. Each pointer may be to the format's own type, or to its bits.
#pragma once

#include "subjects/kernels/calling.h"
#include "subjects/kernels/rows.h"

namespace lastbit::kernels {

// Wanted has the `name` and the `bytes` of a format; no bytes stand for any type.
template <class Wanted>
struct PointerTo {
  const void* address;

  template <class T>
  LASTBIT_INLINE operator T*() const {  // NOLINT(google-explicit-constructor)
    using Element = typename Plain<T>::Type;
    static_assert(Wanted::bytes == 0 || (size_of<Element> == Wanted::bytes && suits<Element>(Wanted::name)),
                  "lastbit-signature");
    return static_cast<T*>(const_cast<void*>(address));
  }
};

template <class Wanted>
LASTBIT_INLINE PointerTo<Wanted> row_of(const void* rows, U64 row, U32 stride) {
  return {static_cast<const U8*>(rows) + (row * stride)};
}

template <class Wanted, class Result>
LASTBIT_INLINE void store_result(const RowParameters& p, U64 row, const Result& result) {
  static_assert(sizeof(Result) == Wanted::bytes && suits<Result>(Wanted::name), "lastbit-signature");
  copy_bytes(static_cast<U8*>(p.results) + (row * sizeof result), &result, sizeof result);
}

}  // namespace lastbit::kernels

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_ROW_A lastbit::kernels::row_of<LastbitIn>(p.a, row, p.stride)
#define LASTBIT_ROW_B lastbit::kernels::row_of<LastbitIn>(p.b, row, p.stride)
#define LASTBIT_ROW_sum                              \
  lastbit::kernels::store_result<LastbitOut>(p, row, \
                                             LASTBIT_FUNCTION(LASTBIT_ROW_A, static_cast<int>(p.length)))
#define LASTBIT_ROW_dot                       \
  lastbit::kernels::store_result<LastbitOut>( \
      p, row, LASTBIT_FUNCTION(LASTBIT_ROW_A, LASTBIT_ROW_B, static_cast<int>(p.length)))
#define LASTBIT_ROW_matmul                                                                           \
  LASTBIT_FUNCTION(LASTBIT_ROW_A, LASTBIT_ROW_B, lastbit::kernels::PointerTo<LastbitOut>{p.results}, \
                   static_cast<int>(lastbit::kernels::product_side),                                 \
                   static_cast<int>(lastbit::kernels::product_side), static_cast<int>(p.length))
#define LASTBIT_ROW_quantize                                                                             \
  LASTBIT_FUNCTION(LASTBIT_ROW_A, lastbit::kernels::row_of<LastbitOut>(p.results, row, p.result_stride), \
                   lastbit::kernels::row_of<LastbitOut>(p.codes, row, p.code_stride))
#if LASTBIT_ON_GPU
#define LASTBIT_EACH_ROW LASTBIT_FOR_EACH(row, p.rows)
#else
#define LASTBIT_EACH_ROW for (unsigned row = 0; row < p.rows; ++row)
#endif
#define LASTBIT_ROWS(kind) \
  LASTBIT_KERNEL(lastbit_rows, lastbit::kernels::RowParameters) { LASTBIT_EACH_ROW LASTBIT_ROW_##kind; }
// NOLINTEND(bugprone-macro-parentheses)
