// Turns a function, the user's or a built-in one, into the kernels of a sweep. It works out from the
// signature how the function takes and returns its bits. Nothing here knows a right answer.
#pragma once

#include "subjects/kernels/number_types.h"
#include "subjects/kernels/parameters.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
namespace lastbit::kernels {

template <int bytes>
struct Unsigned;
template <>
struct Unsigned<1> : Plain<U8> {};
template <>
struct Unsigned<2> : Plain<U16> {};
template <>
struct Unsigned<4> : Plain<U32> {};
template <>
struct Unsigned<8> : Plain<U64> {};

LASTBIT_INLINE void copy_bytes(void* to, const void* from, U64 bytes) {
#if defined(__CUDACC__)
  memcpy(to, from, bytes);
#else
  __builtin_memcpy(to, from, bytes);
#endif
}

template <class T>
LASTBIT_INLINE T from_bytes(const void* bytes) {
  union Storage {
    T value;
    LASTBIT_INLINE Storage() {}   // NOLINT(modernize-use-equals-default): T may have no default constructor.
    LASTBIT_INLINE ~Storage() {}  // NOLINT(modernize-use-equals-default)
  } storage;
  copy_bytes(&storage.value, bytes, sizeof(T));
  return storage.value;
}

// Finds the type of a function's first parameter. For an overloaded name, that is the first of the format's
// usual types that some overload takes; for a template or a function object, the first that it accepts.
struct Deduce {
  template <class Result, class First, class... Rest>
  LASTBIT_INLINE static Plain<First> first(Result (*)(First, Rest...));
  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First));
  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First, First));
  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First, First, First));
};

template <class Subject, class... Types>
using Call = decltype(Subject::call(lvalue<Types>()...));
template <class Subject, class T>
using ExactOverload = decltype(Subject::template exactly<Deduce, T>());
template <class Subject>
using FirstParameter = decltype(Subject::template first<Deduce>());

template <class Subject, class T>
constexpr bool takes_one = is_valid<Call, Subject, T>;
template <class Subject, class T>
constexpr bool takes_two = is_valid<Call, Subject, T, T>;
template <class Subject, class T>
constexpr bool takes_three = is_valid<Call, Subject, T, T, T>;

template <class Subject>
LASTBIT_INLINE Plain<void> overload_among() {
  return {};
}
template <class Subject, class T, class... Usual>
LASTBIT_INLINE auto overload_among() {
  if constexpr (is_valid<ExactOverload, Subject, T>) {
    return Plain<T>{};
  } else {
    return overload_among<Subject, Usual...>();
  }
}

template <class Subject, class Usual, class... Others>
LASTBIT_INLINE auto parameter_of() {
  using Overloaded = typename decltype(overload_among<Subject, Usual, Others...>())::Type;
  if constexpr (is_valid<FirstParameter, Subject>) {
    return decltype(Subject::template first<Deduce>()){};
  } else if constexpr (size_of<Overloaded> != 0) {
    return Plain<Overloaded>{};
  } else {
    return Plain<Usual>{};
  }
}

template <class Subject, class Parameter>
LASTBIT_INLINE auto result_of() {
  if constexpr (Subject::operands == 1 && takes_one<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>()))>{};
  } else if constexpr (Subject::operands == 3 && takes_three<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>(), lvalue<Parameter>(), lvalue<Parameter>()))>{};
  } else if constexpr (takes_two<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>(), lvalue<Parameter>()))>{};
  } else {
    return Plain<void>{};
  }
}

template <class Subject, class... Usual>
struct Adapter {
  using In = typename Unsigned<(Subject::in_width + 7) / 8>::Type;
  using Out = typename Unsigned<(Subject::out_width + 7) / 8>::Type;
  using Parameter = typename decltype(parameter_of<Subject, Usual..., In>())::Type;
  using Result = typename decltype(result_of<Subject, Parameter>())::Type;

  // A cast may take its lanes as two parameters, as __floats2half2_rn does.
  static constexpr int arguments =
      Subject::operands == 1 && !takes_one<Subject, Parameter> ? 2 : Subject::operands;
  static constexpr int in_bytes = size_of<Parameter> * (Subject::operands == 1 ? arguments : 1);
  // Packed fp4 values take four bits each; all others, whole bytes.
  static constexpr int in_step = Subject::in_width == 4 ? 4 : 8 * sizeof(In);
  static constexpr int out_step = Subject::out_width == 4 ? 4 : 8 * sizeof(Out);
  static constexpr int lanes = in_step == 4 ? 8 * size_of<Result> / out_step : 8 * in_bytes / in_step;
  // A vector register takes consecutive inputs. A packed value takes each input in each lane in turn.
  static constexpr bool is_vector = !__is_class(Parameter) && size_of<Parameter> >= 16;

  static constexpr bool callable =
      arguments == 1 ||
      (arguments == 2 ? takes_two<Subject, Parameter> && (Subject::has_cells || Subject::operands == 2)
                      : takes_three<Subject, Parameter>);
  static constexpr bool takes_format = suits<Parameter>(Subject::in_name) && (lanes > 0 || in_step == 4) &&
                                       (in_step == 4 || in_bytes * 8 == lanes * in_step) &&
                                       (is_vector ? arguments == Subject::operands : lanes <= 4);
  static constexpr bool returns_format =
      suits<Result>(Subject::out_name) && lanes > 0 &&
      size_of<Result> == (lanes * out_step + 7) / 8 && in_bytes == (lanes * in_step + 7) / 8;
  static_assert(callable, "lastbit-signature: count");
  static_assert(!callable || takes_format, "lastbit-signature: parameter");
  static_assert(!callable || !takes_format || returns_format, "lastbit-signature: result");
  static constexpr bool usable = callable && takes_format && returns_format;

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
      if (lane == 0 && p.lane_count != nullptr) *p.lane_count = is_vector ? 1 : lanes;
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
#pragma unroll 1
      for (U32 x = start + group; x != start + p.length; x += group) {
#pragma unroll
        for (U32 i = 0; i < group; ++i) {
          difference |= result(x + i) ^ predicted;
          predicted += stride;
        }
      }
      p.summaries[tile] = {first, second, static_cast<Out>(stride), static_cast<Out>(difference) == 0};
    }
  }
#endif
};

}  // namespace lastbit::kernels

#if LASTBIT_ON_GPU
#define LASTBIT_SUMMARISE_KERNEL(index)                                              \
  LASTBIT_KERNEL(lastbit_summarise_##index, lastbit::kernels::SummariseParameters) { \
    LastbitAdapter##index::summarise(p);                                             \
  }
#else
#define LASTBIT_SUMMARISE_KERNEL(index)
#endif

// LASTBIT_FUNCTION names the function. The trailing arguments are the usual types for the input's format.
#define LASTBIT_SUBJECT(index, is_counted_by_cell, operand_count, in_format, in_bits, out_format, out_bits,  \
                        ...)                                                                                 \
  template <class LastbitDeduce>                                                                             \
  LASTBIT_INLINE auto lastbit_first_##index()->decltype(LastbitDeduce::first(&LASTBIT_FUNCTION));            \
  template <class LastbitDeduce, class LastbitType>                                                          \
  LASTBIT_INLINE auto lastbit_exactly_##index()->decltype(LastbitDeduce::template exactly<LastbitType>(      \
      &LASTBIT_FUNCTION));                                                                                   \
  template <class... LastbitTypes>                                                                           \
  LASTBIT_INLINE auto lastbit_call_##index(LastbitTypes&... lastbit_arguments)                               \
      ->decltype(LASTBIT_FUNCTION(lastbit_arguments...)) {                                                   \
    return LASTBIT_FUNCTION(lastbit_arguments...);                                                           \
  }                                                                                                          \
  struct LastbitSubject##index {                                                                             \
    static constexpr bool has_cells = is_counted_by_cell;                                                    \
    static constexpr int operands = operand_count;                                                           \
    static constexpr const char* in_name = in_format;                                                        \
    static constexpr int in_width = in_bits;                                                                 \
    static constexpr const char* out_name = out_format;                                                      \
    static constexpr int out_width = out_bits;                                                               \
    template <class LastbitDeduce>                                                                           \
    LASTBIT_INLINE static auto first() -> decltype(lastbit_first_##index<LastbitDeduce>());                  \
    template <class LastbitDeduce, class LastbitType>                                                        \
    LASTBIT_INLINE static auto exactly() -> decltype(lastbit_exactly_##index<LastbitDeduce, LastbitType>()); \
    template <class... LastbitTypes>                                                                         \
    LASTBIT_INLINE static auto call(LastbitTypes&... lastbit_arguments)                                      \
        -> decltype(lastbit_call_##index(lastbit_arguments...)) {                                            \
      return lastbit_call_##index(lastbit_arguments...);                                                     \
    }                                                                                                        \
  };                                                                                                         \
  using LastbitAdapter##index = lastbit::kernels::Adapter<LastbitSubject##index, __VA_ARGS__>;               \
  LASTBIT_KERNEL(lastbit_map_##index, lastbit::kernels::MapParameters) { LastbitAdapter##index::map(p); }    \
  LASTBIT_SUMMARISE_KERNEL(index)
// NOLINTEND(bugprone-macro-parentheses)
