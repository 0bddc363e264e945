// What a type stands for as a subject: a function object, its constructor, its conversion to the result's
// type, or its own operator or overload for the function that is wanted.
#pragma once

#include "subjects/kernels/calling.h"

namespace lastbit::kernels {

template <class Wanted, class T>
struct ObjectSubject : Wanted {
  template <class Asker, class Own = T>
  LASTBIT_INLINE static auto all() -> decltype(Asker::all(&Own::operator()));
  template <class... Types>
  LASTBIT_INLINE static auto call(Types&... arguments) -> decltype(T{}(arguments...)) {
    return T{}(arguments...);
  }
};

// Raw bits would be converted as an integer, and an aggregate would take a number as its member.
template <class Wanted, class T>
struct ConstructorSubject : Wanted {
  using Named = typename decltype(first_present(typename Wanted::Numbers{}))::Type;
  template <class From, typename When<!__is_aggregate(T) && is_same<From, Named>>::Type = 0>
  LASTBIT_INLINE static auto call(From& x) -> decltype(T(x)) {
    return T(x);
  }
};

template <class Wanted, class T>
struct ConversionSubject : Wanted {
  using Named = T;
  using To = typename decltype(first_present(typename Wanted::ResultNumbers{}))::Type;
  template <class From>
  LASTBIT_INLINE static auto call(From& x) -> decltype(static_cast<To>(x)) {
    return static_cast<To>(x);
  }
};

template <class Wanted, class T>
struct OperationSubject : Wanted {
  using Named = T;
  template <class... Types>
  using Made = decltype(Wanted::operation(lvalue<Types>()...));
  // An operator may return an expression that is yet to be evaluated.
  template <class... Types, class Result = Made<Types...>>
  LASTBIT_INLINE static auto call(Types&... arguments) {
    if constexpr (is_record<Result>) {
      return T(Wanted::operation(arguments...));
    } else {
      return Wanted::operation(arguments...);
    }
  }
};

template <class T>
using CallOperator = decltype(&T::operator());

template <class Wanted, class T>
LASTBIT_INLINE auto subject_for_type() {
  if constexpr (__is_empty(T) || is_valid<CallOperator, T>) {
    return ObjectSubject<Wanted, T>{};
  } else if constexpr (!Wanted::is_cast && !Wanted::is_compared) {
    return OperationSubject<Wanted, T>{};
  } else if constexpr (Wanted::operands == 0 ||
                       (size_of<T> == (Wanted::out_width + 7) / 8 && suits<T>(Wanted::out_name))) {
    return ConstructorSubject<Wanted, T>{};
  } else {
    return ConversionSubject<Wanted, T>{};
  }
}

}  // namespace lastbit::kernels
