// The kernels of a function that takes and returns values.
#pragma once

#include "subjects/kernels/calling.h"

namespace lastbit::kernels {

template <class Subject>
struct ValueAdapter {
  using Parameter = typename decltype(parameter_of<Subject>())::Type;
  using Own = Fit<Subject, Parameter>;
  using In = typename Own::In;
  using Out = typename Own::Out;
  using Result = typename Own::Result;
  static constexpr int arguments = Own::arguments;
  static constexpr int in_bytes = Own::in_bytes;
  static constexpr int in_step = Own::in_step;
  static constexpr int out_step = Own::out_step;
  static constexpr int lanes = Own::lanes;
  static constexpr bool is_vector = Own::is_vector;
  static constexpr bool usable = Own::usable;
  static_assert(Own::callable, "lastbit-signature: count");
  static_assert(!Own::callable || Own::takes_format, "lastbit-signature: parameter");
  static_assert(!Own::callable || !Own::takes_format || usable, "lastbit-signature: result");

  // A function of vector registers is the same instructions wherever it is called, so the host may call it in
  // a second place.
  LASTBIT_INLINE static constexpr bool is_vector_cast() {
    if constexpr (usable && is_vector && Subject::is_cast && arguments == 1)
      return sizeof(In) == 4 && lanes >= 4 && sizeof(Result) == lanes * sizeof(Out) && LASTBIT_ON_GPU == 0;
    return false;
  }

  struct Packed {
    In lane[(in_bytes + sizeof(In) - 1) / sizeof(In)];
  };

  // The other lanes hold the complement, so that a result taken from the wrong lane shows.
  template <int lane>
  LASTBIT_INLINE static Packed pack(In x) {
    constexpr In mask = static_cast<In>(~0ULL >> (64 - Subject::in_width));
    Packed packed{};
    for (int i = 0; i < lanes; ++i) {
      const In value = i == lane ? x : static_cast<In>(x ^ mask);
      packed.lane[in_step == 4 ? i / 2 : i] |= in_step == 4 ? static_cast<In>(value << (i % 2 * 4)) : value;
    }
    return packed;
  }

  LASTBIT_INLINE static Result invoke(const In* a, const In* b, const In* c) {
    if constexpr (arguments == 3) {
      Parameter first = from_bytes<Parameter>(a);
      Parameter second = from_bytes<Parameter>(b);
      Parameter third = from_bytes<Parameter>(c);
      return Subject::call(first, second, third);
    } else if constexpr (arguments == 1) {
      Parameter first = from_bytes<Parameter>(a);
      return Subject::call(first);
    } else {
      Parameter second = from_bytes<Parameter>(Subject::operands == 2 ? b : a + (lanes / 2));
      Parameter first = from_bytes<Parameter>(a);
      return Subject::call(first, second);
    }
  }

  template <int lane>
  LASTBIT_INLINE static Out one(In a, In b, In c = 0) {
    const Packed third = pack<lane>(c);
    const Packed second = pack<lane>(b);
    const Packed first = pack<lane>(a);
    const Result result = invoke(first.lane, second.lane, third.lane);
    Out out[sizeof(Result) / sizeof(Out)];
    copy_bytes(out, &result, sizeof result);
    if constexpr (out_step == 4 && lanes > 1) {
      return out[lane / 2] >> (lane % 2 * 4) & 15;
    } else {
      return out[lane];
    }
  }

#if LASTBIT_ON_GPU
  // The operands are loaded last first, as NVRTC loads them for a plain fmin(a[i], b[i]). The order of loads
  // decides whether it swaps them, and so which of two NaNs an f64 fmin returns.
  template <int lane>
  LASTBIT_INLINE static void map_lane(const In* a, const In* b, const In* c, Out* out, U32 count) {
#pragma unroll 1
    LASTBIT_FOR_EACH(i, count) {
      const In third = Subject::operands > 2 ? c[i] : 0;
      const In second = Subject::operands > 1 ? b[i] : 0;
      out[i] = one<lane>(a[i], second, third);
    }
  }
#else
  template <int lane>
  LASTBIT_INLINE static void map_lane(const In* __restrict a, const In* __restrict b, const In* __restrict c,
                                      Out* __restrict out, U32 count) {
    for (U64 start = 0; start < count; start += map_block) {
      if constexpr (is_vector) {
#pragma GCC unroll 8
        for (U64 i = 0; i < map_block; i += lanes) {
          const Result result = invoke(a + start + i, b + start + i, c + start + i);
          copy_bytes(out + start + i, &result, sizeof result);
        }
      } else {
        for (U64 i = 0; i < map_block; ++i) {
          out[start + i] = one<lane>(a[start + i], Subject::operands > 1 ? b[start + i] : 0,
                                     Subject::operands > 2 ? c[start + i] : 0);
        }
      }
    }
  }
#endif

  template <int lane = 0>
  LASTBIT_INLINE static void map(const MapParameters& p) {
    if constexpr (usable && lane < (is_vector ? 1 : lanes)) {
      if (lane == 0 && p.shape != nullptr)
        *p.shape = {is_vector ? 1U : lanes, 0, 0, is_same<Parameter, AnyClass<Subject>>, is_vector_cast()};
      if (p.lane != lane) return map<lane + 1>(p);
      map_lane<lane>(static_cast<const In*>(p.a), static_cast<const In*>(p.b), static_cast<const In*>(p.c),
                     static_cast<Out*>(p.results), p.count);
    }
  }

#if LASTBIT_ON_GPU
  // Each thread runs the subject on every input of one tile. Only the summary goes to memory.
  template <int lane = 0>
  LASTBIT_INLINE static void summarise(const SummariseParameters& p) {
    constexpr bool has_tiles = sizeof(In) == 4 || (sizeof(In) == 2 && Subject::operands == 2);
    if constexpr (usable && Subject::has_cells && has_tiles && lane < lanes) {
      if (p.lane != lane) return summarise<lane + 1>(p);
      const U32 tile = LASTBIT_THREAD;
      if (tile >= p.count) return;
      const In a = static_cast<const In*>(p.a)[tile];
      const U32 start = Subject::operands == 2 ? static_cast<const In*>(p.b)[tile] : a;
      const auto result = [&](U32 x) {
        return one<lane>(Subject::operands == 2 ? a : static_cast<In>(x), static_cast<In>(x));
      };

      using Word = typename Unsigned<sizeof(Out) == 8 ? 8 : 4>::Type;
      constexpr U32 group = Subject::operands == 2 ? 16 : 4;
      Word first = 0;
      Word second = 0;
      Word stride = 0;
      Word predicted = 0;
      Word difference = 0;
#pragma unroll 1
      for (U32 i = 0; i < group; ++i) {
        const Word got = result(start + i);
        if (i == 0) first = got;
        if (i == 1) second = got;
        if (i == 2) stride = got - second;
        if (i > 2) difference |= got ^ predicted;
        predicted = got + stride;
      }
      // A tile that is irregular already will be run again, result by result.
      const U32 end = start + (static_cast<Out>(difference) == 0 ? p.length : group);
#pragma unroll 1
      for (U32 x = start + group; x != end; x += group) {
#pragma unroll
        for (U32 i = 0; i < group; ++i) {
          difference |= result(x + i) ^ predicted;
          predicted += stride;
        }
      }
      p.summaries[tile] = {first, second, static_cast<Out>(stride), static_cast<Out>(difference) == 0};
    }
  }

  struct alignas(group_length * sizeof(Out)) Group {
    Out results[group_length];
  };

  template <int lane = 0>
  LASTBIT_INLINE static void enumerate(const EnumerateParameters& p) {
    if constexpr (usable && Subject::is_enumerated && lane < lanes) {
      if (p.lane != lane) return enumerate<lane + 1>(p);
      const U32 thread = LASTBIT_THREAD;
      U32 marks = 0;
      Group other{};
#pragma unroll 1
      for (U32 k = 0; k < groups_per_thread; ++k) {
        const U32 group = group_of(thread, k);
        if (Subject::is_compared && p.others != nullptr) other = static_cast<const Group*>(p.others)[group];
        Group own;
        Out difference = 0;
#pragma unroll
        for (U32 i = 0; i < group_length; ++i) {
          const U32 x = p.start + (group * group_length) + i;
          own.results[i] =
              one<lane>(static_cast<In>(Subject::operands == 2 ? x >> 16U : x), static_cast<In>(x));
          difference |= own.results[i] ^ other.results[i];
        }
        if (difference != 0 || p.marks == nullptr || (k == 0 && p.others == nullptr)) {
          static_cast<Group*>(p.results)[group] = own;
          marks |= 1U << k;
        }
        other = own;
      }
      if (p.marks != nullptr) p.marks[thread] = marks;
    }
  }
#else
  LASTBIT_INLINE static void summarise(const SummariseParameters& p) {
    if constexpr (is_vector_cast()) {
      using Inputs [[gnu::vector_size(lanes * sizeof(In))]] = In;
      using Results [[gnu::vector_size(lanes * sizeof(Out))]] = Out;
      const auto results_of = [](Inputs x) {
        In in[lanes];
        copy_bytes(in, &x, sizeof x);
        const Result result = invoke(in, in, in);
        return from_bytes<Results>(&result);
      };
      for (U32 tile = 0; tile < p.count; ++tile) {
        Inputs x{};
        Results predicted{};
        for (int i = 0; i < lanes; ++i) x[i] = static_cast<const In*>(p.a)[tile] + i;
        const Results head = results_of(x);
        const auto stride = static_cast<Out>(head[2] - head[1]);
        for (int i = 0; i < lanes; ++i) predicted[i] = static_cast<Out>(head[1] + (U64{stride} * (i - 1)));
        Results difference = head ^ predicted;
        difference[0] = 0;
#pragma GCC unroll 4
        for (U32 done = lanes; done < p.length; done += lanes) {
          x += lanes;
          predicted += static_cast<Out>(U64{stride} * lanes);
          difference |= results_of(x) ^ predicted;
        }
        Out any = 0;
        for (int i = 0; i < lanes; ++i) any |= difference[i];
        p.summaries[tile] = {head[0], head[1], stride, any == 0};
      }
    }
  }
#endif
};

}  // namespace lastbit::kernels
