// What NVIDIA promises of its math functions.
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numbers>

#include "targets/cuda/cuda.h"

namespace lastbit {
namespace {

using kernels::Bound;
using kernels::Limit;
using kernels::no_limit;
using kernels::only_special_values;

// CUDA C++ Programming Guide 13.0, section 17.1, tables 17 and 18. Its "ulp error" counts steps from the
// correctly rounded result. Each row has the f32 bound and then the f64 one.
const std::map<std::string_view, std::pair<double, double>> cuda_steps{
    {"rsqrt", {2, 1}},  {"cbrt", {1, 1}},    {"rcbrt", {1, 1}}, {"hypot", {3, 2}}, {"exp", {2, 1}},
    {"exp2", {2, 1}},   {"exp10", {2, 1}},   {"expm1", {1, 1}}, {"log", {1, 1}},   {"log2", {1, 1}},
    {"log10", {2, 1}},  {"log1p", {1, 1}},   {"sin", {2, 2}},   {"cos", {2, 2}},   {"tan", {4, 2}},
    {"sinpi", {1, 2}},  {"cospi", {1, 2}},   {"asin", {2, 2}},  {"acos", {2, 2}},  {"atan", {2, 2}},
    {"atan2", {3, 2}},  {"sinh", {3, 2}},    {"cosh", {2, 1}},  {"tanh", {2, 1}},  {"asinh", {3, 3}},
    {"acosh", {4, 3}},  {"atanh", {3, 2}},   {"pow", {4, 2}},   {"erf", {2, 2}},   {"erfc", {4, 5}},
    {"lgamma", {6, 4}}, {"tgamma", {5, 10}}, {"j0", {9, 7}},    {"j1", {9, 7}},    {"y0", {9, 7}},
    {"y1", {9, 7}}};

// The bounds of the intrinsics, from the same guide's section 17.2, table 21.
const std::map<std::string_view, std::pair<Bound, const char*>> cuda_intrinsics{
    {"__fdividef",
     {{no_limit, {.steps = 2}, 0x1p-126, 0x1p126, true}, "2 ULP for a divisor from 2^-126 to 2^126"}},
    {"__expf", {{{.steps = 2, .steps_per_unit = 1.173}}, "2 + floor(1.173 |x|) ULP"}},
    {"__exp10f", {{{.steps = 2, .steps_per_unit = 2.97}}, "2 + floor(2.97 |x|) ULP"}},
    {"__logf",
     {{{.steps = 3}, {.absolute = std::exp2(-21.41)}, 0.5, 2},
      "2^-21.41 absolute from 0.5 to 2, and 3 ULP elsewhere"}},
    {"__log2f",
     {{{.steps = 2}, {.absolute = 0x1p-22}, 0.5, 2}, "2^-22 absolute from 0.5 to 2, and 2 ULP elsewhere"}},
    {"__log10f",
     {{{.steps = 3}, {.absolute = 0x1p-24}, 0.5, 2}, "2^-24 absolute from 0.5 to 2, and 3 ULP elsewhere"}},
    {"__sinf",
     {{no_limit, {.absolute = std::exp2(-21.41)}, -std::numbers::pi, std::numbers::pi},
      "2^-21.41 absolute from -pi to pi"}},
    {"__cosf",
     {{no_limit, {.absolute = std::exp2(-21.19)}, -std::numbers::pi, std::numbers::pi},
      "2^-21.19 absolute from -pi to pi"}},
    {"__tanf", {{no_limit}, "no bound"}},
    {"__powf", {{no_limit}, "no bound"}},
    {"__tanhf", {{{.relative = 0x1p-11}}, "2^-11 relative"}}};

Promise from_cuda_guide(const Bound& bound, const std::string& text, const char* section) {
  return {bound,
          fmt::format(
              "{} (CUDA C++ Programming Guide 13.0, {}, which counts ULPs from the correctly rounded value)",
              text, section),
          "NVIDIA documents no bound there"};
}

Promise of_cuda_library(const FunctionRule& rule) {
  const bool is_single = *rule.format == formats::f32;
  const auto [single, wide] = cuda_steps.at(rule.function->name);
  const Limit steps{.steps = is_single ? single : wide};
  const std::string text = fmt::format("{} ULP", steps.steps);
  if (rule.is("lgamma")) {
    const Bound bound{steps, only_special_values, is_single ? -10.001 : -23.0001,
                      is_single ? -2.264 : -2.2637};
    return from_cuda_guide(bound, fmt::format("{} outside {} to {}", text, bound.low, bound.high), "17.1");
  }
  if (rule.function->name.size() == 2) {  // A Bessel function.
    const Bound bound{
        {.absolute = is_single ? 2.2e-6 : 5e-12}, steps, -std::nextafter(8.0, 0), std::nextafter(8.0, 0)};
    return from_cuda_guide(
        bound, fmt::format("{} for |x| < 8, and {} absolute elsewhere", text, bound.usual.absolute), "17.1");
  }
  return from_cuda_guide({steps}, text, "17.1");
}

}  // namespace

std::optional<Promise> cuda_error_bound(const FunctionRule& rule, const std::string& subject,
                                        bool rounds_correctly) {
  if (const auto intrinsic = cuda_intrinsics.find(subject); intrinsic != cuda_intrinsics.end())
    return from_cuda_guide(intrinsic->second.first, intrinsic->second.second, "17.2");
  if (rounds_correctly || rule.format->width() < 32 || !cuda_steps.contains(rule.function->name))
    return std::nullopt;
  return of_cuda_library(rule);
}

}  // namespace lastbit
