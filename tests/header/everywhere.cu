// Uses every function of the header, with the vendor's types where there are any. It is C++, CUDA and HIP,
// and as a program it prints a digest of all their bits.
#include <lastbit/lastbit.h>

#if defined(__CUDACC__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
using Half = __half;
using Bfloat = __nv_bfloat16;
using Small = __nv_fp8_e4m3;
using Wide = __nv_fp8_e5m2;
#else
using Half = lastbit::f16;
using Bfloat = lastbit::bf16;
using Small = lastbit::e4m3fn;
using Wide = lastbit::e5m2;
#endif

using lastbit::u64;

class Digest {
 public:
  LASTBIT_API explicit Digest(u64 seed) : state_(seed) {}

  // Any encoding, or one near a special value.
  template <class T>
  LASTBIT_API T draw() {
    constexpr int width = 8 * sizeof(T);
    take(width);
    const u64 ones = ~(~u64{0} >> ((state_ >> 16U) % 13)) >> (65 - width);
    const u64 special = (state_ >> 9U << (width - 1)) | ones;
    return lastbit::from_bits<T>(static_cast<lastbit::bits_type<T>>(
        state_ % 4 == 0 ? special + (state_ >> 62U) - 1 : state_ >> (64 - width)));
  }

  template <class T>
  LASTBIT_API void note(T value) {
    take(lastbit::to_bits(value));
  }

  template <class To, class From>
  LASTBIT_API void casts(From x) {
    using lastbit::rounding;
    note(lastbit::cast<To>(x));
    note(lastbit::cast<To, rounding::toward_zero>(x));
    note(lastbit::cast<To, rounding::upward, lastbit::overflow::saturate>(x));
    note(lastbit::cast<To, rounding::downward>(x));
    note(lastbit::cast<To, rounding::nearest_even, lastbit::overflow::saturate>(x));
  }

  template <class From, class... To>
  LASTBIT_API void casts_to() {
    const From x = draw<From>();
    (casts<To>(x), ...);
  }

  template <class... T>
  LASTBIT_API void all_casts() {
    (casts_to<T, T...>(), ...);
  }

  template <class T>
  LASTBIT_API void arithmetic() {
    const T a = draw<T>();
    const T b = draw<T>();
    const T c = draw<T>();
    const T d = draw<T>();
    lastbit::exact_sum<T> sum{};
    const T results[] = {lastbit::add(lastbit::mul(a, b), lastbit::mul(c, d)),
                         lastbit::sub(a, b),
                         lastbit::div(a, b),
                         lastbit::add(a, b, c),
                         lastbit::mul(a, b, c),
                         lastbit::fma(a, b, c),
                         lastbit::abs(a),
                         lastbit::neg(a),
                         lastbit::fmin(a, b),
                         lastbit::fmax(a, b),
                         lastbit::minnum(a, b),
                         lastbit::maxnum(a, b),
                         lastbit::minimum(a, b),
                         lastbit::maximum(a, b),
                         lastbit::minimum_number(a, b),
                         lastbit::maximum_number(a, b),
                         lastbit::sum_of_products(a, b, c, d),
                         lastbit::difference_of_products(a, b, c, d),
                         lastbit::epsilon<T>()};
    for (const T result : results) note(result);
    for (int i = 0; i < 3; ++i) sum.add(results[i]);
    note(sum.value());
    take(lastbit::distance(a, b) + (lastbit::is_equal(a, b, lastbit::tolerance{0.5}) ? 1 : 0));
  }

  [[nodiscard]] LASTBIT_API u64 value() const { return state_; }

 private:
  LASTBIT_API void take(u64 word) {
    state_ = (state_ + word + 1) * 0x9e3779b97f4a7c15ULL;
    state_ ^= state_ >> 29U;
  }

  u64 state_;
};

LASTBIT_API u64 digest_of(u64 seed) {
  Digest digest(seed);
  digest.all_casts<double, float, Half, Bfloat, Small, Wide, int, unsigned, long long, unsigned long>();
  digest.arithmetic<double>();
  digest.arithmetic<float>();
  digest.arithmetic<Half>();
  digest.arithmetic<Bfloat>();
  digest.arithmetic<Small>();
  digest.arithmetic<Wide>();
  digest.arithmetic<lastbit::e4m3fnuz>();
  return digest.value();
}

struct Totals {
  lastbit::exact_sum<double> digests;
  lastbit::exact_sum<float> reciprocals;
};

LASTBIT_API void add_row(Totals& totals, unsigned row) {
  totals.digests.atomic_add(lastbit::cast<double>(digest_of(row) >> 32U));
  totals.reciprocals.atomic_add(lastbit::div(1.0F, lastbit::cast<float>(row + 1)));
}

#if defined(__HIP__)
extern "C" __attribute__((global)) void add_rows(Totals* totals) {
  add_row(*totals, __builtin_amdgcn_workitem_id_x());
}
#else
#include <cstdio>

#if defined(__CUDACC__)
__global__ void add_rows(Totals* totals) { add_row(*totals, (blockIdx.x * blockDim.x) + threadIdx.x); }
#endif

int main() {
  constexpr unsigned rows = 1U << 17U;
#if defined(__CUDACC__)
  Totals* totals = nullptr;
  if (cudaMallocManaged(&totals, sizeof *totals) != cudaSuccess) return 1;
  *totals = {};
  add_rows<<<rows / 128, 128>>>(totals);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
#else
  Totals own{};
  Totals* totals = &own;
  for (unsigned row = 0; row < rows; ++row) add_row(own, row);
#endif
  std::printf("%.0f %a\n", totals->digests.value(), totals->reciprocals.value());
}
#endif
