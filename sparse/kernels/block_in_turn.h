// The dialect on one thread, which runs blocks and items in a seeded order. It serves the cpu target, and a
// GPU when the tracer needs to fix the order.
#pragma once

#include "sparse/kernels/pinned.h"
#include "sparse/kernels/shuffle.h"

namespace lastbit::sparse {

class Schedule {
 public:
  const int index;

  template <class Body>
  LASTBIT_INLINE void each(int count, Body body, int line = __builtin_LINE()) {
    Shuffle order(count, seed_of(control_, line, (static_cast<Word>(index) << 32U) + ++phases_));
    for (int item = 0; order.next(item);) body(item);
  }

  template <class Term, class Use>
  LASTBIT_INLINE void each_sum(int count, Term term, Use use, int width = lanes,
                               int line = __builtin_LINE()) {
    const auto sum = [&](int item) {
      decltype(term(0, 0)) values[lanes];
      values[0] = pinned(term(item, 0));
      for (int lane = 1; lane < width; ++lane) values[lane] = pinned(term(item, lane));
      for (int half = width / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane) values[lane] = pinned(values[lane] + values[lane + half]);
      }
      use(item, values[0]);
    };
    each(count, sum, line);
  }

  template <class Body>
  LASTBIT_INLINE void each_share(const Shares& shares, Body body) {
    for (int& taken = *shares.counters; taken < shares.count; ++taken) body(shares.list[taken]);
  }

  template <class T>
  LASTBIT_INLINE static T fetch_add(T* address, T value) {
    const T old = *address;
    *address = old + pinned(value);
    return old;
  }

  template <class Body>
  LASTBIT_INLINE static void each_block(const Control& control, int line, Body body) {
    Shuffle order(control.blocks, seed_of(control, line, 0));
    for (int block = 0; order.next(block);) body(block, 0);
  }

 protected:
  LASTBIT_INLINE Schedule(const Control& control, int block, int /*thread*/)
      : index(block), control_(control) {}

  LASTBIT_INLINE static void fill(unsigned char* bytes, int count, unsigned char byte) {
    for (int i = 0; i < count; ++i) bytes[i] = byte;
  }

  const Control& control_;

 private:
  LASTBIT_INLINE static Word seed_of(const Control& control, int line, Word salt) {
    if (control.lines != nullptr) control.lines[line % most_lines] |= line_has_phase;
    const bool is_shuffled = control.seed != 0 && (control.only_line == 0 || control.only_line == line);
    return is_shuffled ? control.seed + (salt * 0x9e3779b97f4a7c15ULL) : 0;
  }

  unsigned phases_ = 0;
};

}  // namespace lastbit::sparse
