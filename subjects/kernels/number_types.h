// Reads from a C++ type which numbers it holds. It says only what the type proves: a constructor that takes a
// double, or a size of eight bytes, does not make a class a double.
#pragma once

#include "subjects/kernels/words.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
namespace lastbit::kernels {

template <class T>
struct Plain {
  using Type = T;
};
template <class T>
struct Plain<const T> : Plain<T> {};
template <class T>
struct Plain<T&> : Plain<T> {};
template <class T>
struct Plain<T&&> : Plain<T> {};

template <class One, class Other>
constexpr bool is_same = false;
template <class T>
constexpr bool is_same<T, T> = true;

template <class T>
LASTBIT_INLINE T& lvalue();

// Whether Use<Types...> is well formed. A project's own -std may be as old as C++14, which has no `requires`.
template <class... Types>
struct Void : Plain<void> {};
template <class Always, template <class...> class Use, class... Types>
struct Valid {
  static constexpr bool value = false;
};
template <template <class...> class Use, class... Types>
struct Valid<typename Void<Use<Types...>>::Type, Use, Types...> {
  static constexpr bool value = true;
};
template <template <class...> class Use, class... Types>
constexpr bool is_valid = Valid<void, Use, Types...>::value;

template <bool condition>
struct When {};
template <>
struct When<true> : Plain<int> {};

// The format of the numbers in a type that is known by name.
template <class T>
constexpr const char* format_in = nullptr;
template <class T>
constexpr const char* format_in<T*> = "a pointer";
#define LASTBIT_HOLDS(Type, name) \
  template <>                     \
  inline constexpr const char* format_in<Type> = name;
LASTBIT_HOLDS(void, "nothing")
LASTBIT_HOLDS(bool, "a truth value")
LASTBIT_HOLDS(long double, "a long double")
LASTBIT_HOLDS(float, "f32")
LASTBIT_HOLDS(double, "f64")

template <class T>
constexpr int size_of = sizeof(T);
template <>
inline constexpr int size_of<void> = 0;

constexpr bool same_text(const char* a, const char* b) {
  return *a == *b && (*a == '\0' || same_text(a + 1, b + 1));
}

template <class T>
constexpr bool is_record = __is_class(T) || __is_union(T);

// Uses that tell something of a type.
template <class T>
using Remainder = decltype(lvalue<T>() % 2);
template <class T>
using Order = decltype(lvalue<T>() < lvalue<T>());
template <class T>
using Element = typename Plain<decltype(lvalue<T>()[0])>::Type;
template <class T>
using ComplexPart =
    typename decltype(lvalue<T>().real(), lvalue<T>().imag(), Plain<typename T::value_type>{})::Type;
template <class T>
using MemberX = decltype(T::x);
template <class T>
using MemberY = decltype(T::y);
template <class T>
using MemberZ = decltype(T::z);
template <class T>
using MemberW = decltype(T::w);

// A vector register, such as __m128.
template <class T>
constexpr bool is_register = !is_record<T> && is_valid<Element, T> && (format_in<T> == nullptr);
template <class T>
constexpr bool is_whole_number =
    !is_record<T> && !is_register<T> && is_valid<Remainder, T> && size_of<T> <= 8;

// What the members of a plain struct may all be. Pairs are types such as __half2.
struct MemberKind {
  const char* format;
  int bytes;
};
constexpr MemberKind member_kind(int index) {
  constexpr MemberKind kinds[] = {{"f64", 8}, {"f32", 4},  {"f16", 2}, {"bf16", 2},
                                  {"f16", 4}, {"bf16", 4}, {"", 0}};
  return kinds[index];
}

template <class T>
constexpr bool is_member_of_kind(int index) {
  if constexpr (format_in<T> == nullptr) {
    return false;
  } else {
    return same_text(format_in<T>, member_kind(index).format) && size_of<T> == member_kind(index).bytes;
  }
}

// Initialises a member of exactly that kind. Braces may be left out around inner structs and arrays, so a
// list of these reaches every number. The deleted conversion keeps a class whose constructor takes anything
// from taking it.
template <int index>
struct Member {
  template <class T, typename When<is_member_of_kind<T>(index)>::Type = 0>
  LASTBIT_INLINE operator T() &&;  // NOLINT(google-explicit-constructor)
  template <class T,
            typename When<!is_member_of_kind<T>(index) && is_record<T> && !__is_aggregate(T)>::Type = 0,
            class = void>
  LASTBIT_INLINE operator T() && = delete;
};

// Initialises an integer member of that size.
template <int bytes>
struct WholeMember {
  template <class T, typename When<is_whole_number<T> && size_of<T> == bytes>::Type = 0>
  LASTBIT_INLINE operator T() &&;  // NOLINT(google-explicit-constructor)
};

// It must follow the conversions above: NVRTC 13.0 misjudges those whose conditions are declared after it.
template <class T, class... Parts>
using BuiltFrom = decltype(T{Parts{}...});

template <class T, int count, class Part, class... Parts>
constexpr bool is_built_from() {
  if constexpr (count <= 1) {
    return is_valid<BuiltFrom, T, Part, Parts...>;
  } else {
    return is_built_from<T, count - 1, Part, Part, Parts...>();
  }
}

// The format of a plain struct whose members are all alike and leave no byte over.
template <class T, int index = 0>
constexpr const char* format_of_members() {
  constexpr int bytes = member_kind(index).bytes;
  if constexpr (bytes == 0 || size_of<T> > 256) {
    return nullptr;
  } else if constexpr (size_of<T> % bytes == 0 && is_built_from<T, size_of<T> / bytes, Member<index>>()) {
    return member_kind(index).format;
  } else {
    return format_of_members<T, index + 1>();
  }
}

// Of a named member: "bits" for an integer, and "" for a type that is not known by name.
template <class T>
constexpr const char* format_of_member() {
  if constexpr (format_in<T> != nullptr) {
    return format_in<T>;
  } else {
    return is_whole_number<T> ? "bits" : "";
  }
}

template <template <class...> class Named, class T>
constexpr int bytes_like_x() {
  if constexpr (is_valid<Named, T>) {
    constexpr const char* format = format_of_member<Named<T>>();
    return *format != '\0' && same_text(format, format_of_member<MemberX<T>>()) ? size_of<Named<T>> : 0;
  } else {
    return 0;
  }
}

#if defined(__clang__)
#define LASTBIT_IS_TRIVIALLY_DESTROYED __is_trivially_destructible
#else
#define LASTBIT_IS_TRIVIALLY_DESTROYED __has_trivial_destructor
#endif

// The ways in which vector classes give their length.
template <class T>
using EigenLength = char[T::SizeAtCompileTime];
template <class T>
using StaticLength = char[T::size()];
template <class T>
using ConstantLength = char[T{}.size()];
template <class T>
using Default = decltype(T());

// Whether operator[] reaches numbers that fill the class itself: it is no pointer to them, and has no
// padding.
template <class T>
constexpr bool is_filled_by_elements() {
  constexpr int bytes = size_of<Element<T>>;
  if constexpr (format_in<Element<T>> == nullptr || bytes < 4 || !is_valid<Default, T> ||
                __has_unique_object_representations(T) || !LASTBIT_IS_TRIVIALLY_DESTROYED(T)) {
    return false;
  } else if constexpr (is_valid<EigenLength, T>) {
    return sizeof(EigenLength<T>) * bytes == sizeof(T);
  } else if constexpr (is_valid<StaticLength, T>) {
    return sizeof(StaticLength<T>) * bytes == sizeof(T);
  } else if constexpr (is_valid<ConstantLength, T>) {
    return sizeof(ConstantLength<T>) * bytes == sizeof(T);
  } else {
    return alignof(T) == bytes || alignof(T) > sizeof(void*);
  }
}

// The format of a class that is a complex number, or that its public x, y, z and w or its elements fill.
template <class T>
constexpr const char* format_of_class() {
  if constexpr (is_valid<ComplexPart, T> && !is_valid<Element, T>) {
    return size_of<T> == 2 * size_of<ComplexPart<T>> ? format_in<ComplexPart<T>> : nullptr;
  } else if constexpr (is_valid<MemberX, T>) {
    constexpr int bytes = bytes_like_x<MemberX, T>() + bytes_like_x<MemberY, T>() +
                          bytes_like_x<MemberZ, T>() + bytes_like_x<MemberW, T>();
    return bytes == size_of<T> ? format_of_member<MemberX<T>>() : nullptr;
  } else if constexpr (is_valid<Element, T>) {
    return is_filled_by_elements<T>()
               ? format_in<Element<T>>
               : (format_in<Element<T>> != nullptr && size_of<Element<T>> >= 4 ? "unreadable" : nullptr);
  } else {
    return nullptr;
  }
}

template <class T>
constexpr const char* format_of_record() {
  if constexpr (__is_aggregate(T)) {
    if (format_of_members<T>() != nullptr) return format_of_members<T>();
  }
  return format_of_class<T>();
}

// The name of a format; "bits" for integers and records of them, which suit any format; or something else.
template <class T>
constexpr const char* numbers_in() {
  [[maybe_unused]] constexpr const char* raw_bits = "bits";
  [[maybe_unused]] constexpr const char* unreadable = "unreadable";
  if constexpr (format_in<T> != nullptr) {
    return format_in<T>;
  } else if constexpr (is_register<T>) {
    return numbers_in<Element<T>>();
  } else {
    if constexpr (is_record<T>) {
      if (format_of_record<T>() != nullptr) return format_of_record<T>();
    }
    // Only floating-point members and padding give equal values unequal bytes, and a float needs four in a
    // row.
    if (__has_unique_object_representations(T) || size_of<T> < 4) return raw_bits;
    if (!__is_trivially_copyable(T)) return alignof(T) < 4 ? raw_bits : unreadable;
    if constexpr (__is_union(T)) {
      if (is_valid<BuiltFrom, T, WholeMember<size_of<T>>>) return raw_bits;
    }
    if constexpr (size_of<T> == 4 && alignof(T) == 4) {
      if (!is_valid<BuiltFrom, T, float, float>) return "f32";
    }
    if constexpr (!is_record<T>) {
      if (size_of<T> == 8 && is_valid<Order, T>) return "f64";
    }
    return unreadable;
  }
}

template <class T>
constexpr bool suits(const char* format) {
  constexpr const char* own = numbers_in<T>();
  return same_text(own, "bits") || same_text(own, format) ||
         (same_text(format, "tf32") && same_text(own, "f32"));
}

}  // namespace lastbit::kernels
// NOLINTEND(bugprone-macro-parentheses)
