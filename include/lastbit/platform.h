// What the code is being compiled for, and how a value is hidden from that compiler's optimiser.
#pragma once

#if defined(__HIP__)
#define LASTBIT_API __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define LASTBIT_API __host__ __device__ __attribute__((always_inline)) inline
#else
#define LASTBIT_API __attribute__((always_inline)) inline
#endif

// At most one of these is not zero. LASTBIT_PTX is the compute capability, as 900.
#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
#define LASTBIT_PTX 0
#define LASTBIT_AMDGCN 1
#elif defined(__CUDA_ARCH__)
#define LASTBIT_PTX __CUDA_ARCH__
#define LASTBIT_AMDGCN 0
#else
#define LASTBIT_PTX 0
#define LASTBIT_AMDGCN 0
#endif

#if LASTBIT_PTX == 0 && LASTBIT_AMDGCN == 0 && defined(__x86_64__)
#define LASTBIT_X86 1
#else
#define LASTBIT_X86 0
#endif

namespace lastbit::detail {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <bool Condition, class Yes, class No>
struct choice {
  using type = Yes;
};
template <class Yes, class No>
struct choice<false, Yes, No> {
  using type = No;
};

template <class To, class From>
LASTBIT_API To copy_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#if defined(__CUDACC__) && !defined(__clang__)
  memcpy(static_cast<void*>(&to), &from, sizeof to);
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
#endif
  return to;
}

// The same value, of which the compiler now knows nothing. It costs no instruction.
template <class T>
LASTBIT_API T opaque(T x) {
#if LASTBIT_PTX
  if constexpr (sizeof(T) == 4) asm("" : "+r"(x));
  if constexpr (sizeof(T) == 8) asm("" : "+l"(x));
#elif LASTBIT_AMDGCN
  if constexpr (sizeof(T) >= 4) asm("" : "+v"(x));
#else
  if constexpr (is_same<T, float> || is_same<T, double>) {  // NOLINT(bugprone-branch-clone)
#if LASTBIT_X86
    asm("" : "+x"(x));
#elif defined(__aarch64__)
    asm("" : "+w"(x));
#else
    asm("" : "+m"(x));
#endif
  } else if constexpr (sizeof(T) >= 4) {
    asm("" : "+r"(x));
  }
#endif
  return x;
}

// x must not be zero.
template <class Word>
LASTBIT_API int leading_bit(Word x) {
#if LASTBIT_PTX
  return sizeof(Word) == 8 ? 63 - __clzll(static_cast<long long>(x)) : 31 - __clz(static_cast<int>(x));
#else
  return sizeof(Word) == 8 ? 63 - __builtin_clzll(x) : 31 - __builtin_clz(static_cast<unsigned>(x));
#endif
}

}  // namespace lastbit::detail
