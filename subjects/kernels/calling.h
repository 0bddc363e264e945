// Works out from a function's signature how it takes and returns its bits.
//
// A Subject has the formats and the number of operands that are wanted, and forwards to the function: `call`,
// and `first` and `exactly`, which ask for its parameter.
#pragma once

#include "subjects/kernels/number_types.h"
#include "subjects/kernels/parameters.h"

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

// Stands for a type that this compilation has not declared.
struct Absent {};

template <class... Types>
struct List {};

struct Deduce {
  // The parameters of a name that is not overloaded, or of a function object with one call operator.
  template <class Result, class... Parameters>
  LASTBIT_INLINE static List<Result, Parameters...> all(Result (*)(Parameters...));
  template <class Result, class Class, class... Parameters>
  LASTBIT_INLINE static List<Result, Parameters...> all(Result (Class::*)(Parameters...));
  template <class Result, class Class, class... Parameters>
  LASTBIT_INLINE static List<Result, Parameters...> all(Result (Class::*)(Parameters...) const);
  template <class Object>
  LASTBIT_INLINE static auto all(const Object*) -> decltype(all(&Object::operator()));

  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First));
  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First, First));
  template <class First, class Result>
  LASTBIT_INLINE static Plain<First> exactly(Result (*)(First, First, First));
};

template <class Result, class First, class... Rest>
LASTBIT_INLINE Plain<First> first_in(List<Result, First, Rest...>);

template <class Subject, class... Types>
using Call = decltype(Subject::call(lvalue<Types>()...));
template <class Subject, class T>
using ExactOverload = decltype(Subject::template exactly<Deduce, T>());
template <class Subject>
using SignatureOf = decltype(Subject::template all<Deduce>());
template <class Subject>
using FirstParameter = decltype(first_in(SignatureOf<Subject>{}));

template <class Subject, class T>
constexpr bool takes_one = is_valid<Call, Subject, T>;
template <class Subject, class T>
constexpr bool takes_two = is_valid<Call, Subject, T, T>;
template <class Subject, class T>
constexpr bool takes_three = is_valid<Call, Subject, T, T, T>;

template <class Subject, class Parameter>
LASTBIT_INLINE auto result_of() {
  if constexpr (Subject::operands <= 1 && takes_one<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>()))>{};
  } else if constexpr (Subject::operands != 3 && takes_two<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>(), lvalue<Parameter>()))>{};
  } else if constexpr (Subject::operands % 3 == 0 && takes_three<Subject, Parameter>) {
    return Plain<decltype(Subject::call(lvalue<Parameter>(), lvalue<Parameter>(), lvalue<Parameter>()))>{};
  } else {
    return Plain<void>{};
  }
}

// Whether the function does what is wanted, if it is given values of that type.
template <class Subject, class Given>
struct Fit {
  using In = typename Unsigned<(Subject::in_width + 7) / 8>::Type;
  using Out = typename Unsigned<(Subject::out_width + 7) / 8>::Type;
  using Parameter = Given;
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
      (arguments == 2 ? takes_two<Subject, Parameter> && (Subject::is_cast || Subject::operands == 2)
                      : takes_three<Subject, Parameter>);
  static constexpr bool takes_format = suits<Parameter>(Subject::in_name) && (lanes > 0 || in_step == 4) &&
                                       (in_step == 4 || in_bytes * 8 == lanes * in_step) &&
                                       (is_vector ? arguments == Subject::operands : lanes <= most_lanes);
  static constexpr bool returns_format =
      suits<Result>(Subject::out_name) && lanes > 0 &&
      size_of<Result> == (lanes * out_step + 7) / 8 && in_bytes == (lanes * in_step + 7) / 8;
  static constexpr bool usable = callable && takes_format && returns_format;
};

// Becomes whichever class of the right size an overload takes.
template <class Subject>
struct AnyClass {
  typename Unsigned<(Subject::in_width + 7) / 8>::Type bits;

  template <class T>
  static constexpr bool fits() {
    if constexpr (is_record<T>) {
      return size_of<T> == sizeof(bits) && suits<T>(Subject::in_name);
    } else {
      return false;
    }
  }
  template <class T, typename When<fits<typename Plain<T>::Type>()>::Type = 0>
  LASTBIT_INLINE operator T() const {  // NOLINT(google-explicit-constructor)
    return from_bytes<typename Plain<T>::Type>(&bits);
  }
};

template <class Subject>
LASTBIT_INLINE Plain<void> overload_among(List<>) {
  return {};
}
template <class Subject, class T, class... Usual>
LASTBIT_INLINE auto overload_among(List<T, Usual...>) {
  if constexpr (is_same<T, Absent>) {
    return overload_among<Subject>(List<Usual...>{});
  } else if constexpr (is_valid<ExactOverload, Subject, T>) {
    return Plain<T>{};
  } else {
    return overload_among<Subject>(List<Usual...>{});
  }
}

LASTBIT_INLINE Plain<Absent> first_present(List<>) { return {}; }
template <class T, class... Others>
LASTBIT_INLINE auto first_present(List<T, Others...>) {
  if constexpr (is_same<T, Absent>) {
    return first_present(List<Others...>{});
  } else {
    return Plain<T>{};
  }
}

// The type that was named; that of the first parameter; the first of the format's usual types that an
// overload or a template takes; or a class that an overload takes.
template <class Subject>
LASTBIT_INLINE auto parameter_of() {
  if constexpr (!is_same<typename Subject::Named, Absent>) {
    return Plain<typename Subject::Named>{};
  } else if constexpr (is_valid<FirstParameter, Subject>) {
    return FirstParameter<Subject>{};
  } else {
    using Overloaded = typename decltype(overload_among<Subject>(typename Subject::Usual{}))::Type;
    using Usual = typename decltype(first_present(typename Subject::Usual{}))::Type;
    if constexpr (size_of<Overloaded> != 0) {
      return Plain<Overloaded>{};
    } else if constexpr (Subject::operands == 0
                             ? size_of<typename Fit<Subject, Usual>::Result> != 0 && Subject::in_width > 16
                             : Fit<Subject, Usual>::usable) {
      return Plain<Usual>{};
    } else if constexpr (size_of<typename Fit<Subject, AnyClass<Subject>>::Result> != 0) {
      return Plain<AnyClass<Subject>>{};
    } else {
      return Plain<Usual>{};
    }
  }
}

}  // namespace lastbit::kernels
