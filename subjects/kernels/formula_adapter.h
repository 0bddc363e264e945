// Turns a function of several numbers into a kernel. A parameter or the result may be a number, or a struct
// of floats or of doubles.
#pragma once

#include "subjects/kernels/parameters.h"
#include "subjects/kernels/vendor_types.h"

namespace lastbit::kernels {

// Two results of one type.
template <class T>
struct Both {
  T first, second;
};
template <class T>
constexpr const char* format_in<Both<T>> = format_in<T>;

// How a type is spread over the numbers of a row.
template <class T>
struct Numbers {
  static constexpr bool is(const char* name) {
    return same_text(is_whole_number<T> ? "integer" : numbers_in<T>(), name);
  }
  static constexpr bool usable = is("integer") || is("f64") || is("f32") || is("f16") || is("bf16");
  using Bits = typename Unsigned<is("f64") ? 8 : (is("f32") ? 4 : 2)>::Type;
  static constexpr U32 count = is("integer") || !usable ? 1 : size_of<T> / sizeof(Bits);

  LASTBIT_INLINE static constexpr NumberKind kind() {
    if constexpr (is_whole_number<T>) {
      if (static_cast<T>(2) == static_cast<T>(1)) return NumberKind::truth;
      constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1);
      if (sizeof(T) == 8) return is_signed ? NumberKind::i64 : NumberKind::u64;
      return is_signed ? NumberKind::i32 : NumberKind::u32;
    } else {
      constexpr NumberKind narrow = is("f16") ? NumberKind::f16 : NumberKind::bf16;
      constexpr NumberKind own = is("f64") ? NumberKind::f64 : (is("f32") ? NumberKind::f32 : narrow);
      return own;
    }
  }

  LASTBIT_INLINE static T read(const U64* first, U64 stride) {
    if constexpr (is_whole_number<T>) {
      return static_cast<T>(*first);
    } else {
      Bits bits[count];
      for (U32 k = 0; k < count; ++k) bits[k] = static_cast<Bits>(first[k * stride]);
      return from_bytes<T>(bits);
    }
  }

  LASTBIT_INLINE static void write(const T& value, U64* first, U64 stride) {
    if constexpr (is_whole_number<T>) {
      *first = sizeof(T) == 8 ? static_cast<U64>(value) : static_cast<U32>(value);
    } else {
      Bits bits[count];
      copy_bytes(bits, &value, sizeof bits);
      for (U32 k = 0; k < count; ++k) first[k * stride] = bits[k];
    }
  }
};

// What the function leaves in a parameter that it takes by reference is a result too.
template <class Parameter>
constexpr bool is_written = false;
template <class T>
constexpr bool is_written<T&> = true;
template <class T>
constexpr bool is_written<const T&> = false;

template <class T>
using NumbersOf = Numbers<typename Plain<T>::Type>;

template <class Result, class... Parameters>
struct FormulaAdapter {
  static constexpr U32 inputs = (NumbersOf<Parameters>::count + ... + 0);
  static constexpr U32 outputs =
      (NumbersOf<Result>::count + ... + (is_written<Parameters> ? NumbersOf<Parameters>::count : 0));
  static constexpr bool usable = (NumbersOf<Result>::usable && ... && NumbersOf<Parameters>::usable) &&
                                 (inputs > 0) && (inputs <= most_numbers) && (outputs <= most_numbers);
  static_assert(usable, "lastbit-signature: formula");

  template <class T>
  LASTBIT_INLINE static void add_kinds(NumberKind* kinds, U32& count, bool counts = true) {
    for (U32 k = 0; counts && k < NumbersOf<T>::count; ++k) kinds[count++] = NumbersOf<T>::kind();
  }

  LASTBIT_INLINE static void describe(FormulaShape& shape) {
    if constexpr (usable) {
      shape.inputs = 0;
      shape.outputs = 0;
      (add_kinds<Parameters>(shape.input_kinds, shape.inputs), ...);
      add_kinds<Result>(shape.output_kinds, shape.outputs);
      (add_kinds<Parameters>(shape.output_kinds, shape.outputs, is_written<Parameters>), ...);
    }
  }

  template <class T, bool is_result, class Value>
  LASTBIT_INLINE static void write(const Value& value, U64*& out, U64 stride) {
    if constexpr (is_result) {
      NumbersOf<T>::write(value, out, stride);
      out += NumbersOf<T>::count * stride;
    }
  }

  template <class Function, class... Read>
  LASTBIT_INLINE static void call(Function function, U64* out, U64 stride, Read&... read) {
    write<Result, true>(function(read...), out, stride);
    (write<Parameters, is_written<Parameters>>(read, out, stride), ...);
  }

  // Reads the parameters in order, then calls.
  template <class Next, class... Rest, class Function, class... Read>
  LASTBIT_INLINE static void read_and_call(Function function, const U64* in, U64* out, U64 stride,
                                           Read&... read) {
    auto next = NumbersOf<Next>::read(in, stride);
    if constexpr (sizeof...(Rest) == 0) {
      call(function, out, stride, read..., next);
    } else {
      read_and_call<Rest...>(function, in + (NumbersOf<Next>::count * stride), out, stride, read..., next);
    }
  }

  template <class Function>
  LASTBIT_INLINE static void run_row(Function function, const U64* __restrict in, U64* __restrict out,
                                     U64 stride, [[maybe_unused]] bool rethrows) {
    if constexpr (usable) {
#if !LASTBIT_ON_GPU && defined(__cpp_exceptions)
      try {
        read_and_call<Parameters...>(function, in, out, stride);
      } catch (...) {
        if (rethrows) throw;
        for (U32 k = 0; k < outputs; ++k) out[k * stride] = thrown_mark;
      }
#else
      read_and_call<Parameters...>(function, in, out, stride);
#endif
    }
  }
};

template <class Result, class... Parameters>
LASTBIT_INLINE FormulaAdapter<Result, Parameters...> adapter_for(Result (*)(Parameters...));

// Leads to the static_assert above, and not to some obscure error about void.
template <class... Parameters>
LASTBIT_INLINE FormulaAdapter<void*, Parameters...> adapter_for(void (*)(Parameters...));

}  // namespace lastbit::kernels

// LASTBIT_FUNCTION names the function. It is named only outside the kernel, where `p` and `block` cannot hide
// it.
#define LASTBIT_FORMULA(index)                                                                    \
  using LastbitFormula##index = decltype(lastbit::kernels::adapter_for(&LASTBIT_FUNCTION));       \
  struct LastbitCall##index {                                                                     \
    template <class... LastbitTypes>                                                              \
    LASTBIT_INLINE auto operator()(LastbitTypes&... lastbit_arguments) const {                    \
      return LASTBIT_FUNCTION(lastbit_arguments...);                                              \
    }                                                                                             \
  };                                                                                              \
  LASTBIT_KERNEL(lastbit_formula_##index, lastbit::kernels::FormulaParameters) {                  \
    const lastbit::kernels::FormulaParameters lastbit_own = p;                                    \
    if (lastbit_own.shape != nullptr) return LastbitFormula##index::describe(*lastbit_own.shape); \
    LASTBIT_FOR_EACH(lastbit_row, lastbit_own.count) {                                            \
      LastbitFormula##index::run_row(LastbitCall##index{}, lastbit_own.inputs + lastbit_row,      \
                                     lastbit_own.outputs + lastbit_row, lastbit_own.count,        \
                                     lastbit_own.rethrows);                                       \
    }                                                                                             \
  }
