// The kernel of a function that takes arrays: a loop over them, or a __global__ kernel with a thread for each
// element. It has a pointer for each operand and for the results, and an integer for their number.
#pragma once

#include "subjects/kernels/calling.h"

namespace lastbit::kernels {

template <class T>
struct Pointee {
  using Type = void;
  static constexpr int role = is_whole_number<T> ? 0 : -1;
};
template <class T>
struct Pointee<T*> : Plain<T> {
  static constexpr int role = 2;
};
template <class T>
struct Pointee<const T*> : Plain<T> {
  static constexpr int role = 1;
};

template <class Signature>
struct ArrayRoles {
  static constexpr int pointers = 0;
};

// The results go to the last pointer that is not const. If it is the only one, or no other is left for the
// first operand, it holds that operand too.
template <class Result, class... Parameters>
struct ArrayRoles<List<Result, Parameters...>> {
  static constexpr int role(int place) {
    constexpr int roles[] = {Pointee<typename Plain<Parameters>::Type>::role..., 0};
    return roles[place];
  }
  static constexpr int count_of(int least, int most, int end) {
    return end == 0
               ? 0
               : count_of(least, most, end - 1) + (role(end - 1) >= least && role(end - 1) <= most ? 1 : 0);
  }
  static constexpr int written_before(int end) {
    return end == 0 || role(end - 1) == 2 ? end - 1 : written_before(end - 1);
  }
  static constexpr int size = sizeof...(Parameters);
  static constexpr int written = written_before(size);
  static constexpr int pointers =
      written >= 0 && (size_of<Result> == 0 || is_whole_number<Result>) ? count_of(1, 2, size) : 0;
  static constexpr bool has_count = count_of(0, 0, size) == 1;
  static constexpr bool is_plain = count_of(-1, -1, size) == 0 && count_of(0, 0, size) <= 1;

  template <int place, class T, class... Rest>
  LASTBIT_INLINE static auto type_at() {
    if constexpr (place <= 0 || sizeof...(Rest) == 0) {
      return Plain<T>{};
    } else {
      return type_at<place - 1, Rest...>();
    }
  }
  template <int place>
  using At = typename decltype(type_at<place, Parameters..., int>())::Type;
  template <int place>
  using ElementAt = typename Pointee<At<place>>::Type;
  // Of the first operand.
  static constexpr int first_read(int place) {
    return place == size ? written : (role(place) > 0 && place != written ? place : first_read(place + 1));
  }
};

template <class Subject, bool = is_valid<SignatureOf, Subject>>
struct RolesOf : ArrayRoles<void> {};
template <class Subject>
struct RolesOf<Subject, true> : ArrayRoles<SignatureOf<Subject>> {};

template <class Subject>
struct ArrayAdapter {
  using Roles = RolesOf<Subject>;
  using In = typename Unsigned<(Subject::in_width + 7) / 8>::Type;
  using Out = typename Unsigned<(Subject::out_width + 7) / 8>::Type;
  static constexpr int written = Roles::written;
  static constexpr bool is_in_place = Roles::pointers == Subject::operands;

  template <int place = 0>
  static constexpr bool takes_formats() {
    if constexpr (place == Roles::size) {
      return true;
    } else if constexpr (Roles::role(place) <= 0) {
      return takes_formats<place + 1>();
    } else {
      using Element = typename Roles::template ElementAt<place>;
      return (place != written || (size_of<Element> == sizeof(Out) && suits<Element>(Subject::out_name))) &&
             ((place == written && !is_in_place) ||
              (size_of<Element> == sizeof(In) && suits<Element>(Subject::in_name))) &&
             takes_formats<place + 1>();
    }
  }
  static constexpr bool usable =
      Roles::is_plain && (is_in_place || Roles::pointers == Subject::operands + 1) && takes_formats();
  static_assert(usable, "lastbit-signature: arrays");

  template <int place = 0, class... Made>
  LASTBIT_INLINE static void call(const MapParameters& p, U32 start, U32 count, Made&... made) {
    if constexpr (place == Roles::size) {
      Subject::call(made...);
    } else if constexpr (Roles::role(place) == 0) {
      auto length = static_cast<typename Roles::template At<place>>(count);
      call<place + 1>(p, start, count, made..., length);
    } else {
      constexpr int operand = Roles::count_of(1, 2, place) - (!is_in_place && written < place ? 1 : 0);
      const void* const array =
          place == written ? p.results : (operand == 0 ? p.a : (operand == 1 ? p.b : p.c));
      auto* pointer =
          static_cast<typename Roles::template ElementAt<place>*>(const_cast<void*>(array)) + start;
      call<place + 1>(p, start, count, made..., pointer);
    }
  }

  LASTBIT_INLINE static void map(const MapParameters& p) {
    if constexpr (usable) {
      if (p.shape != nullptr) {
        *p.shape = {1, 1, is_in_place ? 1 + static_cast<U32>(Roles::count_of(1, 2, written)) : 0};
        return;
      }
#if LASTBIT_ON_GPU
      constexpr U32 length = Roles::has_count ? map_block : 1;
      const U32 start = p.is_kernel != 0 ? LASTBIT_THREAD : LASTBIT_THREAD * length;
      if (start < p.count)
        call(p, p.is_kernel != 0 ? 0 : start, p.is_kernel != 0 ? p.count : lesser(length, p.count - start));
#else
#if defined(LASTBIT_CUDA_ON_HOST)
      // A kernel shows itself by asking which thread it is.
      LastbitThread& thread = lastbit_thread;
      thread = {
          {}, {}, {threads_per_block, 1, 1}, {(p.count + threads_per_block - 1) / threads_per_block, 1, 1}};
#endif
      for (U32 i = 0; i < p.count; i += Roles::has_count ? p.count : 1) {
        call(p, i, p.count);
#if defined(LASTBIT_CUDA_ON_HOST)
        while (thread.was_asked && ++i < p.count) {
          thread.index.x = i % threads_per_block;
          thread.block.x = i / threads_per_block;
          call(p, 0, p.count);
        }
#endif
      }
#endif
    }
  }

  LASTBIT_INLINE static void summarise(const SummariseParameters& /*p*/) {}
  LASTBIT_INLINE static void enumerate(const EnumerateParameters& /*p*/) {}
};

}  // namespace lastbit::kernels
