// Vector instructions of floating-point arithmetic, and min and max. The host's own unit does the rounding. A
// float has over twice the bits of an f16, so an f16 sum or product may pass through one.
#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

template <class T>
T sum(const Rules& rules, T a, T b) {
  return or_nan(rules, rounded<T>(value_of(a) + value_of(b)), a, b);
}
template <class T>
T product(const Rules& rules, T a, T b) {
  return or_nan(rules, rounded<T>(value_of(a) * value_of(b)), a, b);
}

template <bool is_max, class T>
T by_order(T a, T b) {
  return choose(is_max ? rank(a) > rank(b) : rank(a) < rank(b), a, b);
}

// v_min and v_max before gfx12. The IEEE bit adds the first step: a signalling operand is returned, quieted.
template <bool is_max, class T>
T by_mode(const Rules& rules, T a, T b) {
  const T of_two_nans = choose(rules.prefers_first != 0, a, b);
  const T number =
      choose(is_nan(a), choose(is_nan(b), of_two_nans, b), choose(is_nan(b), a, by_order<is_max>(a, b)));
  return choose(rules.quiets != 0,
                choose(is_signalling(a), quieted(a), choose(is_signalling(b), quieted(b), number)), number);
}

// v_min_num and v_max_num.
template <bool is_max, class T>
T number_wins(const Rules& /*rules*/, T a, T b) {
  return choose(is_nan(a), choose(is_nan(b), quieted(a), b), choose(is_nan(b), a, by_order<is_max>(a, b)));
}

// v_minimum and v_maximum.
template <bool is_max, class T>
T nan_wins(const Rules& /*rules*/, T a, T b) {
  const bool takes_first = is_signalling(a) | (is_nan(a) & !is_signalling(b));
  return choose(is_nan(a) | is_nan(b), quieted(choose(takes_first, a, b)), by_order<is_max>(a, b));
}

// `names` holds min, max, min3, max3, minmax, maxmin and, if the family has one, med3.
template <class T, auto min, auto max, bool has_median>
void add_family(Opcodes& t, const char* names, const char* suffix) {
  const Strings name = split(names, ' ');
  t.add(name[0], each_lane([](Rules r, T a, T b) { return min(r, a, b); }), suffix);
  t.add(name[1], each_lane([](Rules r, T a, T b) { return max(r, a, b); }), suffix);
  if constexpr (!std::is_same_v<T, double>) {
    t.add(name[2], each_lane([](Rules r, T a, T b, T c) { return min(r, min(r, a, b), c); }), suffix);
    t.add(name[3], each_lane([](Rules r, T a, T b, T c) { return max(r, max(r, a, b), c); }), suffix);
    t.add(name[4], each_lane([](Rules r, T a, T b, T c) { return max(r, min(r, a, b), c); }), suffix);
    t.add(name[5], each_lane([](Rules r, T a, T b, T c) { return min(r, max(r, a, b), c); }), suffix);
  }
  if constexpr (!std::is_same_v<T, double> && has_median) {
    t.add(name[6], each_lane([](Rules r, T a, T b, T c) {
            const float top = value_of(by_order<true>(by_order<true>(a, b), c));
            const T middle = by_order<true>(choose(top == value_of(a), b, a),
                                            choose((top == value_of(a)) | (top == value_of(b)), c, b));
            return choose(is_nan(a) | is_nan(b) | is_nan(c), min(r, min(r, a, b), c), middle);
          }),
          suffix);
  }
}

// The exponent that frexp gives, and zero for a zero, an infinity or a NaN.
template <class T>
int binary_exponent(T x) {
  int exponent = 0;
  std::frexp(value_of(x), &exponent);
  return is_finite(x) ? exponent : 0;
}

template <class T>
void add_format(Opcodes& t, const char* suffix) {
  using Exponent = std::conditional_t<std::is_same_v<T, Half>, I16, I32>;
  t.add("v_add_#", each_lane([](Rules r, T a, T b) { return sum(r, a, b); }), suffix);
  t.add("v_mul_#", each_lane([](Rules r, T a, T b) { return product(r, a, b); }), suffix);
  t.add("v_fma_# v_fmac_# v_fmaak_# v_fmamk_# v_fma_legacy_#",
        each_lane([](Rules r, T a, T b, T c) { return or_nan(r, fused(a, b, c), a, b, c); }), suffix);
  if constexpr (!std::is_same_v<T, double>) {
    t.add("v_sub_#",
          each_lane([](Rules r, T a, T b) { return or_nan(r, rounded<T>(value_of(a) - value_of(b)), a, b); }),
          suffix);
    t.add("v_subrev_#",
          each_lane([](Rules r, T a, T b) { return or_nan(r, rounded<T>(value_of(b) - value_of(a)), a, b); }),
          suffix);
    // These round their product, and keep no subnormals in any mode.
    t.add("v_mad_# v_mac_# v_madak_# v_madmk_#", each_lane([](Rules r, T a, T b, T c) {
                                                   return sum(r, flushed(product(r, a, b)), c);
                                                 }).flushing(Flush::always, Flush::always),
          suffix);
  }
  t.add("v_trunc_#",
        each_lane([](Rules r, T a) { return or_nan(r, rounded<T>(std::trunc(value_of(a))), a); }), suffix);
  t.add("v_floor_#",
        each_lane([](Rules r, T a) { return or_nan(r, rounded<T>(std::floor(value_of(a))), a); }), suffix);
  t.add("v_ceil_#", each_lane([](Rules r, T a) { return or_nan(r, rounded<T>(std::ceil(value_of(a))), a); }),
        suffix);
  t.add("v_rndne_#",
        each_lane([](Rules r, T a) { return or_nan(r, rounded<T>(std::nearbyint(value_of(a))), a); }),
        suffix);
  t.add("v_fract_#", each_lane([](Rules r, T a) {
          const T part = rounded<T>(value_of(a) - std::floor(value_of(a)));
          return or_nan(r, choose(bits_of(part) == Layout<T>::one, from_bits<T>(Layout<T>::one - 1), part),
                        a);
        }),
        suffix);
  t.add("v_ldexp_#", each_lane([](Rules r, T a, Exponent n) {
          if constexpr (std::is_same_v<T, double>) {
            return or_nan(r, std::ldexp(a, n), a);
          } else {
            // The product is exact in a double, and for an f16 in a float too, unless it is far too small to
            // matter.
            const auto scale =
                from_bits<double>(static_cast<U64>(1023 + std::clamp<I32>(n, -400, 400)) << 52U);
            return or_nan(r, rounded<T>(static_cast<float>(value_of(a) * scale)), a);
          }
        }),
        suffix);
  t.add("v_frexp_mant_#", each_lane([](Rules r, T a) {
          return or_nan(r, rounded<T>(std::ldexp(value_of(a), -binary_exponent(a))), a);
        }),
        suffix);
  t.add("v_frexp_exp_i32_# v_frexp_exp_i16_#",
        each_lane([](T a) { return static_cast<Exponent>(binary_exponent(a)); }), suffix);

  add_family<T, by_mode<false, T>, by_mode<true, T>, true>(
      t, "v_min_# v_max_# v_min3_# v_max3_# v_minmax_# v_maxmin_# v_med3_#", suffix);
  add_family<T, number_wins<false, T>, number_wins<true, T>, true>(
      t, "v_min_num_# v_max_num_# v_min3_num_# v_max3_num_# v_minmax_num_# v_maxmin_num_# v_med3_num_#",
      suffix);
  add_family<T, nan_wins<false, T>, nan_wins<true, T>, false>(
      t, "v_minimum_# v_maximum_# v_minimum3_# v_maximum3_# v_minimummaximum_# v_maximumminimum_#", suffix);
}

}  // namespace

void add_float_opcodes(Opcodes& table) {
  add_format<Half>(table, "f16");
  add_format<float>(table, "f32");
  add_format<double>(table, "f64");
  table.add("v_fma_mix_f32", *table.find("v_fma_f32"));
  // The manuals round to f32 first.
  table.add("v_fma_mixlo_f16 v_fma_mixhi_f16", each_lane([](Rules r, float a, float b, float c) {
              return narrowed(or_nan(r, fused(a, b, c), a, b, c));
            }));
}

}  // namespace lastbit::amdgpu
