// Turns a function of several numbers into a kernel. A parameter or the result may be a number, or a struct
// of floats or of doubles. A parameter may also point to LASTBIT_LENGTH of those, and an integer beside it
// is then that length.
#pragma once

#include "subjects/kernels/parameters.h"
#include "subjects/kernels/vendor_types.h"

#ifndef LASTBIT_LENGTH
#define LASTBIT_LENGTH 32
#endif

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

  LASTBIT_INLINE static T read(const U64* first, U64 stride, U8 /*fill*/) {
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

// What a pointer leads to, with room for a function that expects more.
template <class T>
struct Block {
  static constexpr U32 room = LASTBIT_LENGTH < 256 ? 1024 : 4 * LASTBIT_LENGTH;
  alignas(16) U8 bytes[room * sizeof(T)];

  LASTBIT_INLINE operator T*() { return reinterpret_cast<T*>(bytes); }  // NOLINT(google-explicit-constructor)
};

template <class T>
constexpr bool is_array = false;
template <class T>
constexpr bool is_array<T*> = true;

template <class Pointed>
struct Numbers<Pointed*> {
  using T = typename Plain<Pointed>::Type;
  static constexpr bool usable = Numbers<T>::usable && !is_array<T>;
  static constexpr U32 count = LASTBIT_LENGTH * Numbers<T>::count;

  LASTBIT_INLINE static constexpr NumberKind kind() { return Numbers<T>::kind(); }

  LASTBIT_INLINE static Block<T> read(const U64* first, U64 stride, U8 fill) {
    Block<T> block;
    for (U8& byte : block.bytes) byte = fill;
    for (U32 i = 0; i < LASTBIT_LENGTH; ++i) {
      const T element = Numbers<T>::read(first + (i * Numbers<T>::count * stride), stride, fill);
      copy_bytes(block.bytes + (i * sizeof(T)), &element, sizeof(T));
    }
    return block;
  }

  LASTBIT_INLINE static void write(const Block<T>& block, U64* first, U64 stride) {
    for (U32 i = 0; i < LASTBIT_LENGTH; ++i)
      Numbers<T>::write(from_bytes<T>(block.bytes + (i * sizeof(T))),
                        first + (i * Numbers<T>::count * stride), stride);
    const U8 fill = block.bytes[sizeof block.bytes - 1];
    for (U32 i = LASTBIT_LENGTH * sizeof(T); i < sizeof block.bytes; ++i) {
      if (block.bytes[i] != fill) *first = fill;
    }
  }
};

// The integer beside an array, and the result of a function that has none. They take no place in a row.
template <class T>
struct NoNumbers {
  static constexpr bool usable = true;
  static constexpr U32 count = 0;

  LASTBIT_INLINE static constexpr NumberKind kind() { return NumberKind::i32; }
  LASTBIT_INLINE static T read(const U64* /*first*/, U64 /*stride*/, U8 /*fill*/) {
    return T(LASTBIT_LENGTH);
  }
};

template <class T, bool has_arrays, bool = is_same<T, void> || (has_arrays && is_whole_number<T>)>
struct Spread : Plain<Numbers<T>> {};
template <class T, bool has_arrays>
struct Spread<T, has_arrays, true> : Plain<NoNumbers<T>> {};

// What the function leaves in a parameter that it takes by reference or by pointer is a result too.
template <class Parameter>
constexpr bool is_written = false;
template <class T>
constexpr bool is_written<T&> = true;
template <class T>
constexpr bool is_written<const T&> = false;

template <class T>
constexpr bool is_written<T*> = true;
template <class T>
constexpr bool is_written<const T*> = false;

template <class Result, class... Parameters>
struct FormulaAdapter {
  static constexpr bool has_arrays = (is_array<Parameters> || ...);
  template <class T>
  using NumbersOf = typename Spread<typename Plain<T>::Type, has_arrays>::Type;
  using Returned = typename Spread<typename Plain<Result>::Type, false>::Type;

  static constexpr U32 inputs = (NumbersOf<Parameters>::count + ... + 0);
  static constexpr U32 outputs =
      (Returned::count + ... + (is_written<Parameters> ? NumbersOf<Parameters>::count : 0));
  static constexpr U32 most = has_arrays ? most_numbers_in_arrays : most_numbers;
  static constexpr int lengths = ((NumbersOf<Parameters>::count == 0 ? 1 : 0) + ... + 0);
  static constexpr bool usable = (Returned::usable && ... && NumbersOf<Parameters>::usable) && (inputs > 0) &&
                                 (outputs > 0) && (inputs <= most) && (outputs <= most) && (lengths <= 1);
  static_assert(usable, "lastbit-signature: formula");

  template <class T>
  LASTBIT_INLINE static void add_kinds(NumberKind* kinds, U32& count, bool counts = true) {
    for (U32 k = 0; counts && k != T::count; ++k) kinds[count++] = T::kind();
  }

  LASTBIT_INLINE static void describe(FormulaShape& shape) {
    if constexpr (usable) {
      shape.inputs = 0;
      shape.outputs = 0;
      shape.length = has_arrays ? LASTBIT_LENGTH : 0;
      (add_kinds<NumbersOf<Parameters>>(shape.input_kinds, shape.inputs), ...);
      add_kinds<Returned>(shape.output_kinds, shape.outputs);
      (add_kinds<NumbersOf<Parameters>>(shape.output_kinds, shape.outputs, is_written<Parameters>), ...);
    }
  }

  template <class T, bool is_result, class Value>
  LASTBIT_INLINE static void write(const Value& value, U64*& out, U64 stride) {
    if constexpr (is_result && T::count != 0) {
      T::write(value, out, stride);
      out += T::count * stride;
    }
  }

  template <class Function, class... Read>
  LASTBIT_INLINE static void call(Function function, U64* out, U64 stride, Read&... read) {
    if constexpr (Returned::count == 0) {
      function(read...);
    } else {
      write<Returned, true>(function(read...), out, stride);
    }
    (write<NumbersOf<Parameters>, is_written<Parameters>>(read, out, stride), ...);
  }

  // Reads the parameters in order, then calls.
  template <class Next, class... Rest, class Function, class... Read>
  LASTBIT_INLINE static void read_and_call(Function function, const U64* in, U64* out, U64 stride, U8 fill,
                                           Read&... read) {
    auto next = NumbersOf<Next>::read(in, stride, fill);
    if constexpr (sizeof...(Rest) == 0) {
      call(function, out, stride, read..., next);
    } else {
      read_and_call<Rest...>(function, in + (NumbersOf<Next>::count * stride), out, stride, fill, read...,
                             next);
    }
  }

  template <class Function>
  LASTBIT_INLINE static void run_row(Function function, const U64* __restrict in, U64* __restrict out,
                                     U64 stride, U8 fill, [[maybe_unused]] bool rethrows) {
    if constexpr (usable) {
#if !LASTBIT_ON_GPU && defined(__cpp_exceptions)
      try {
        read_and_call<Parameters...>(function, in, out, stride, fill);
      } catch (...) {
        if (rethrows) throw;
        for (U32 k = 0; k < outputs; ++k) out[k * stride] = thrown_mark;
      }
#else
      read_and_call<Parameters...>(function, in, out, stride, fill);
#endif
    }
  }
};

template <class Result, class... Parameters>
LASTBIT_INLINE FormulaAdapter<Result, Parameters...> adapter_for(Result (*)(Parameters...));

}  // namespace lastbit::kernels

// LASTBIT_FUNCTION names the function. It is named only outside the kernel, where `p` and `block` cannot hide
// it.
#define LASTBIT_FORMULA(index)                                                                               \
  using LastbitFormula##index = decltype(lastbit::kernels::adapter_for(&LASTBIT_FUNCTION));                  \
  struct LastbitCall##index {                                                                                \
    template <class... LastbitTypes>                                                                         \
    LASTBIT_INLINE auto operator()(LastbitTypes&... lastbit_arguments) const {                               \
      return LASTBIT_FUNCTION(lastbit_arguments...);                                                         \
    }                                                                                                        \
  };                                                                                                         \
  LASTBIT_KERNEL(lastbit_formula_##index, lastbit::kernels::FormulaParameters) {                             \
    const lastbit::kernels::FormulaParameters lastbit_own = p;                                               \
    if (lastbit_own.shape != nullptr) return LastbitFormula##index::describe(*lastbit_own.shape);            \
    LASTBIT_FOR_EACH(lastbit_row, lastbit_own.count) {                                                       \
      LastbitFormula##index::run_row(LastbitCall##index{}, lastbit_own.inputs + lastbit_row,                 \
                                     lastbit_own.outputs + lastbit_row, lastbit_own.count, lastbit_own.fill, \
                                     lastbit_own.rethrows);                                                  \
    }                                                                                                        \
  }
