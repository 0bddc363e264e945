// The dialect in which a sparse kernel is written once for every target.
//
// SPARSE_KERNEL(name, Parameters) opens a body that sees `Real` (float, double or a Complex of one), `p` (a
// Parameters<Real>) and `b` (its Block). A body is a series of phases, each of which ends at a barrier:
//
//   b.each(n, f)               f(i) for each i below n, in any order or at once.
//   b.each_sum(n, term, use)   use(i, s), where s is the sum of term(i, lane) over 32 lanes, by a fixed tree.
//                              A fourth argument, a power of two, leaves out the lanes from that one on.
//   b.each_in(n, f)            As b.each, on this block's tile of a range that the whole launch shares.
//   b.each_sum_in(...)         The same for b.each_sum, with eight items to a block.
//   b.each_share(shares, f)    f(share), which has phases, for each share of the launch once it may start.
//
// Code between phases may only read. Values pass from one phase to the next through memory, such as a
// SPARSE_SHARED array. A block waits for another only in b.each_share.
#pragma once

#include "targets/shims/prelude.h"

#if LASTBIT_ON_GPU && !defined(LASTBIT_IN_TURN)
#include "sparse/kernels/block_parallel.cuh"
#else
#include "sparse/kernels/block_in_turn.h"
#endif

namespace lastbit::sparse {

LASTBIT_INLINE int least(int a, int b) { return a < b ? a : b; }

// The first position from `first` up to `last` whose key is not below `key`.
LASTBIT_INLINE int lower_bound(const int* keys, int first, int last, int key) {
  while (first < last) {
    const int middle = first + ((last - first) / 2);
    if (keys[middle] < key) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

// The row, from `first` up to `last`, that holds an entry.
LASTBIT_INLINE int row_holding(const int* offsets, int first, int last, int entry) {
  return lower_bound(offsets, first + 1, last, entry + 1) - 1;
}

#if LASTBIT_ON_GPU
LASTBIT_INLINE float square_root(float x) { return sqrtf(x); }
LASTBIT_INLINE double square_root(double x) { return sqrt(x); }
#else
LASTBIT_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
LASTBIT_INLINE double square_root(double x) { return __builtin_sqrt(x); }
#endif

// Of a pivot, which is real.
template <class Part>
LASTBIT_INLINE Complex<Part> square_root(Complex<Part> x) {
  return square_root(x.re);
}

class Block : public Schedule {
 public:
  LASTBIT_INLINE Block(const Control& control, int block, int thread) : Schedule(control, block, thread) {}

  // A kernel that divides its arithmetic by this depends on the launch shape.
  [[nodiscard]] LASTBIT_INLINE int threads() const { return control_.threads; }

  template <class Body>
  LASTBIT_INLINE void each_in(int count, Body body, int line = __builtin_LINE()) {
    const int first = index * tile;
    each(least(tile, count - first), [&](int i) { body(first + i); }, line);
  }

  template <class Term, class Use>
  LASTBIT_INLINE void each_sum_in(int count, Term term, Use use, int line = __builtin_LINE()) {
    const int first = index * sums_per_block;
    each_sum(
        least(sums_per_block, count - first), [&](int i, int lane) { return term(first + i, lane); },
        [&](int i, auto sum) { use(first + i, sum); }, lanes, line);
  }

  // `slot` numbers this add among those of the launch, and so gives the kernel a twin of fixed order.
  template <class Real>
  LASTBIT_INLINE void atomic_add(Real* array, int target, Real value, int slot, int line = __builtin_LINE()) {
    if (control_.log_targets == nullptr) {
      fetch_add(array + target, value);
      return;
    }
    control_.log_targets[slot] = target;
    static_cast<Real*>(control_.log_values)[slot] = value;
    if (control_.lines != nullptr) control_.lines[line % most_lines] |= line_has_atomic;
  }

  LASTBIT_INLINE void start_shared(void* memory, int bytes) {
    if (control_.fresh >= 0)
      fill(static_cast<unsigned char*>(memory), bytes, static_cast<unsigned char>(control_.fresh));
  }
};

}  // namespace lastbit::sparse

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#if LASTBIT_ON_GPU
#define SPARSE_SHARED(Type, name, count) \
  __shared__ Type name[count];           \
  b.start_shared(name, sizeof name)
#else
#define SPARSE_SHARED(Type, name, count) \
  Type name[count];                      \
  b.start_shared(name, sizeof name)
#endif

#define SPARSE_ENTRY(symbol, function, Parameters)                       \
  LASTBIT_KERNEL(symbol, Launch<Parameters>) {                           \
    Block::each_block(p.control, __LINE__, [&](int number, int thread) { \
      Block b(p.control, number, thread);                                \
      function(p.parameters, b);                                         \
    });                                                                  \
  }

#if defined(LASTBIT_COMPLEX)
#define SPARSE_ENTRIES(name, Parameters)                     \
  SPARSE_ENTRY(name##_c64, name, Parameters<Complex<float>>) \
  SPARSE_ENTRY(name##_c128, name, Parameters<Complex<double>>)
#else
#define SPARSE_ENTRIES(name, Parameters)            \
  SPARSE_ENTRY(name##_f32, name, Parameters<float>) \
  SPARSE_ENTRY(name##_f64, name, Parameters<double>)
#endif

#define SPARSE_KERNEL(name, Parameters)                          \
  template <class Real>                                          \
  LASTBIT_INLINE void name(const Parameters<Real>& p, Block& b); \
  SPARSE_ENTRIES(name, Parameters)                               \
  template <class Real>                                          \
  LASTBIT_INLINE void name(const Parameters<Real>& p, Block& b)

// A kernel with no floating-point numbers.
#define INDEX_KERNEL(name, Parameters)                            \
  LASTBIT_INLINE void name##_body(const Parameters& p, Block& b); \
  SPARSE_ENTRY(name, name##_body, Parameters)                     \
  LASTBIT_INLINE void name##_body(const Parameters& p, Block& b)
// NOLINTEND(bugprone-macro-parentheses)
