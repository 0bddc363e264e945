#include "semantics/spellings.h"

#include <algorithm>
#include <map>

#include "semantics/expression.h"
#include "support/text.h"

namespace lastbit {
namespace {

constexpr auto python_libraries = std::to_array<std::string_view>({"torch.special.", "torch.nn.functional.",
                                                                   "nn.functional.", "F.",
                                                                   "jax.nn.",        "jax.scipy.special.",
                                                                   "scipy.special.", "torch.",
                                                                   "numpy.",         "np.",
                                                                   "jax.numpy.",     "jax.lax.",
                                                                   "jnp.",           "lax.",
                                                                   "cupy.",          "cp.",
                                                                   "tl.math.",       "tl.",
                                                                   "libdevice.",     "ml_dtypes."});
constexpr auto other_libraries = std::to_array<std::string_view>(
    {"math.", "Base.", "CUDA.", "cuda::std::", "std::", "c10::", "at::", "Eigen::", "cutlass::", "::"});

template <int (*Holds)(mpfr_srcptr, mpfr_srcptr), bool IsNegated = false>
constexpr Function comparison(std::string_view name) {
  return {name, 2,
          [](mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) {
            return mpfr_set_ui(out, (Holds(x[0], x[1]) != 0) != IsNegated ? 1 : 0, mode);
          },
          false};
}

template <int (*Choose)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>
int passing_nans(mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) {
  return mpfr_unordered_p(x[0], x[1]) != 0 ? (mpfr_set_nan(out), 0) : Choose(out, x[0], x[1], mode);
}

}  // namespace

std::string without_library(std::string_view name) {
  for (const auto libraries :
       std::initializer_list<std::span<const std::string_view>>{python_libraries, other_libraries}) {
    for (const std::string_view library : libraries) {
      if (name.starts_with(library)) return std::string(name.substr(library.size()));
    }
  }
  return std::string(name);
}

bool is_python(std::string_view expression) {
  const auto has_word = [&](std::string_view word) {
    const std::size_t at = expression.find(word);
    return at != std::string_view::npos &&
           (at == 0 || contains(" (,+-*/=<>", expression.substr(at - 1, 1))) &&
           contains(expression.substr(at), "(");
  };
  return std::ranges::any_of(python_libraries, has_word) ||
         std::ranges::any_of(
             std::array{"**", ".to(", ".astype(", ".float()", ".double()", ".half()", ".bfloat16()"},
             [&](std::string_view mark) { return contains(expression, mark); });
}

const Format* type_named(std::string_view name) {
  using namespace formats;
  static const std::map<std::string_view, const Format*> names{{"float", &f32},
                                                               {"double", &f64},
                                                               {"long double", &long_double},
                                                               {"half", &f16},
                                                               {"__half", &f16},
                                                               {"_Float16", &f16},
                                                               {"Half", &f16},
                                                               {"half_t", &f16},
                                                               {"bfloat16", &bf16},
                                                               {"__bf16", &bf16},
                                                               {"__nv_bfloat16", &bf16},
                                                               {"nv_bfloat16", &bf16},
                                                               {"bfloat16_t", &bf16},
                                                               {"BFloat16", &bf16},
                                                               {"float16", &f16},
                                                               {"float32", &f32},
                                                               {"float64", &f64},
                                                               {"Float16", &f16},
                                                               {"Float32", &f32},
                                                               {"Float64", &f64},
                                                               {"__nv_fp8_e4m3", &e4m3fn},
                                                               {"__nv_fp8_e5m2", &e5m2},
                                                               {"float8e4nv", &e4m3fn},
                                                               {"float8e5", &e5m2},
                                                               {"int", &i32},
                                                               {"int32_t", &i32},
                                                               {"int32", &i32},
                                                               {"Int32", &i32},
                                                               {"unsigned", &u32},
                                                               {"unsigned int", &u32},
                                                               {"uint32_t", &u32},
                                                               {"uint32", &u32},
                                                               {"long", &i64},
                                                               {"long long", &i64},
                                                               {"int64_t", &i64},
                                                               {"int64", &i64},
                                                               {"Int64", &i64},
                                                               {"unsigned long long", &u64},
                                                               {"uint64_t", &u64},
                                                               {"uint64", &u64}};
  const std::string own = without_library(name);
  const auto found = names.find(own);
  return found != names.end() ? found->second : find_format(own.starts_with("float8_") ? own.substr(7) : own);
}

std::string usual_function_name(std::string_view written) {
  if (written == "std::min" || written == "std::max" || written == "std::clamp") return std::string(written);
  // JAX approximates it unless it is told not to.
  if (written == "jax.nn.gelu") return "gelu_tanh";
  static const std::map<std::string, std::string> others{
      {"abs", "fabs"},    {"power", "pow"},     {"arcsin", "asin"},       {"arccos", "acos"},
      {"arctan", "atan"}, {"arctan2", "atan2"}, {"select", "where"},      {"ifelse", "where"},
      {"muladd", "fma"},  {"clip", "clamp"},    {"clamp_min", "maximum"}, {"clamp_max", "minimum"},
      {"swish", "silu"},  {"expit", "sigmoid"}, {"logistic", "sigmoid"},  {"reciprocal", "rcp"}};
  std::string name = without_library(written);
  // Triton's drop a NaN unless they are told otherwise, and the other array libraries' keep it.
  if (written.starts_with("tl.") && (name == "minimum" || name == "maximum")) return "f" + name.substr(0, 3);
  if ((written.starts_with("torch.") || contains(written, "lax.")) && (name == "min" || name == "max"))
    return name + "imum";
  // The array libraries round a tie to even, where C rounds it away from zero.
  if (name == "round" &&
      (written.starts_with("torch.") || contains(written, "p.round") || contains(written, "py.round")))
    return "rint";
  const auto found = others.find(name);
  return found == others.end() ? name : found->second;
}

std::string_view constant_named(std::string_view name) {
  static const std::map<std::string, std::string_view> all{
      {"pi", "acos(-1.0)"},       {"M_PI", "acos(-1.0)"},
      {"M_E", "exp(1.0)"},        {"M_LN2", "log(2.0)"},
      {"M_LN10", "log(10.0)"},    {"M_LOG2E", "1/log(2.0)"},
      {"M_SQRT2", "sqrt(2.0)"},   {"M_SQRT1_2", "sqrt(0.5)"},
      {"M_2_PI", "2/acos(-1.0)"}, {"M_2_SQRTPI", "2/sqrt(acos(-1.0))"}};
  // A bare e is a variable.
  const std::string own = without_library(name);
  const auto found = all.find(own == "e" && own != name ? "M_E" : own);
  return found == all.end() ? "" : found->second;
}

std::span<const Function> choosing_functions() {
  static constexpr auto all =
      std::to_array<Function>({comparison<mpfr_less_p>("less"),
                               comparison<mpfr_lessequal_p>("less_equal"),
                               comparison<mpfr_greater_p>("greater"),
                               comparison<mpfr_greaterequal_p>("greater_equal"),
                               comparison<mpfr_equal_p>("equal"),
                               comparison<mpfr_equal_p, true>("not_equal"),
                               {"where", 3,
                                [](mpfr_ptr out, const RealOperands& x, mpfr_rnd_t mode) {
                                  return mpfr_set(out, mpfr_zero_p(x[0]) != 0 ? x[2] : x[1], mode);
                                },
                                false},
                               {"minimum", 2, passing_nans<mpfr_min>, false},
                               {"maximum", 2, passing_nans<mpfr_max>, false}});
  return all;
}

}  // namespace lastbit
