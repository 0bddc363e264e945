// Lets a subject that only takes arrays run tiles, as a compiled one does in registers. Every access is of 16
// bytes where it can be, since these kernels wait on memory.
#include "subjects/kernels/arrays.h"

namespace lastbit::kernels {
namespace {

template <class T, U32 count = 16 / sizeof(T)>
struct alignas(count * sizeof(T)) Vector {
  T lane[count];
};

template <class T>
__device__ void expand(const ExpandParameters& p) {
  constexpr U32 lanes = 16 / sizeof(T);
  LASTBIT_FOR_EACH(i, p.room / lanes) {
    const U32 first = i * lanes < p.count ? i * lanes : i * lanes % p.count;
    U32 a = (p.start + first) >> 16U;
    U32 last = p.start + first;
    if (p.a != nullptr) {
      const U32 tile = first >> p.tile_shift;
      a = static_cast<const T*>(p.a)[tile];
      last = (p.all_b == nullptr ? a : static_cast<const T*>(p.b)[tile]) + first - (tile << p.tile_shift);
    }
    Vector<T> rising;
    Vector<T> same;
    for (U32 k = 0; k < lanes; ++k) {
      rising.lane[k] = static_cast<T>(last + k);
      same.lane[k] = static_cast<T>(a);
    }
    static_cast<Vector<T>*>(p.all_b == nullptr ? p.all_a : p.all_b)[i] = rising;
    if (p.all_b != nullptr) static_cast<Vector<T>*>(p.all_a)[i] = same;
  }
}

// A block takes several tiles, with 32 threads for each.
template <class T>
__device__ void condense(const CondenseParameters& p) {
  constexpr U32 lanes = 16 / sizeof(T);
  constexpr U32 team = 32;
  __shared__ U32 is_irregular[threads_per_block / team];
  const U32 tile = lesser(LASTBIT_THREAD / team, p.tiles - 1);
  const T* const got = static_cast<const T*>(p.results) + (U64{tile} * p.length);
  const auto stride = static_cast<T>(got[2] - got[1]);
  const auto origin = static_cast<T>(got[1] - stride);
  is_irregular[threadIdx.x / team] = 0;
  __syncthreads();
  T difference = 0;
#pragma unroll 4
  for (U32 i = threadIdx.x % team; i < p.length / lanes; i += team) {
    const Vector<T> some = reinterpret_cast<const Vector<T>*>(got)[i];
    for (U32 k = 0; k < lanes; ++k) {
      const U32 place = (i * lanes) + k;
      if (place != 0) difference |= some.lane[k] ^ static_cast<T>(origin + (place * stride));
    }
  }
  if (difference != 0) is_irregular[threadIdx.x / team] = 1;
  __syncthreads();
  if (threadIdx.x % team == 0)
    p.summaries[tile] = {got[0], got[1], stride, is_irregular[threadIdx.x / team] ^ 1U};
}

template <class T>
__device__ void mark(const MarkParameters& p) {
  using Group = Vector<T, group_length>;
  U32 marks = 0;
  for (U32 k = 0; k < groups_per_thread; ++k) {
    const Group own = static_cast<const Group*>(p.results)[group_of(LASTBIT_THREAD, k)];
    const Group other = static_cast<const Group*>(p.others)[group_of(LASTBIT_THREAD, k)];
    for (U32 i = 0; i < group_length; ++i) marks |= own.lane[i] != other.lane[i] ? 1U << k : 0;
  }
  p.marks[LASTBIT_THREAD] = marks;
}

}  // namespace

LASTBIT_KERNEL(expand_tiles, ExpandParameters) { p.bytes == 4 ? expand<U32>(p) : expand<U16>(p); }

LASTBIT_KERNEL(condense_tiles, CondenseParameters) {
  if (p.bytes == 1) condense<U8>(p);
  if (p.bytes == 2) condense<U16>(p);
  if (p.bytes == 4) condense<U32>(p);
  if (p.bytes == 8) condense<U64>(p);
}

LASTBIT_KERNEL(mark_differences, MarkParameters) {
  if (p.bytes == 1) mark<U8>(p);
  if (p.bytes == 2) mark<U16>(p);
  if (p.bytes == 4) mark<U32>(p);
  if (p.bytes == 8) mark<U64>(p);
}

}  // namespace lastbit::kernels
