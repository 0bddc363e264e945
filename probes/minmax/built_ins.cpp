// The built-in min and max subjects. Each row is written for min, and gives its mirror image for max.
#include <fmt/core.h>
#include "probes/minmax/minmax.h"

namespace lastbit {
namespace {

struct MinMaxRow {
  const char* ids;  // Separated by spaces, as are the needs.
  const char* subject;
  const char* type;
  const char* expression;
  const char* header = "";
  const char* needs = "";
  std::vector<Permit> permits;
  bool in_survey = false;
  bool has_forms = false;  // Also with literal operands, and with one variable as both.
};

std::vector<MinMaxRow> rows() {
  const std::vector<Permit> c{{Situation::signalling, "C leaves signalling NaNs unspecified"}};
  const std::string by_order = "any comparison with a NaN is false, so a < b ? a : b then returns b";
  const std::vector<Permit> select{{Situation::nan, by_order}, {Situation::zero_sign, by_order}};
  const std::string by_manual = "Intel's manual has it return the second operand";
  const std::vector<Permit> x86{{Situation::nan, by_manual}, {Situation::zero_sign, by_manual}};
  const char* compare = "a {0} b ? a : b";
  const char* amdgcn = "subjects/built_in/amdgcn.h";
  const char* ptx = "subjects/built_in/ptx.h";
  return {
      {"fmin.f32", "fminf", "float", "fminf(a, b)", c_math, "", c, true, true},
      {"fmin.f64", "fmin", "double", "fmin(a, b)", c_math, "", c, true, true},
      {"minnum.f32", "fminf", "float", "fminf(a, b)", c_math, "", c},
      {"minnum.f64", "fmin", "double", "fmin(a, b)", c_math, "", c},
      {"fmin.f32", "compare-select", "float", compare, "", "", select, true},
      {"fmin.f64", "compare-select", "double", compare, "", "", select},

      {"fmin.f32", "minss", "float", "_mm_cvtss_f32(_mm_min_ss(_mm_set_ss(a), _mm_set_ss(b)))", "emmintrin.h",
       "sse2", x86, true},
      {"fmin.f64", "minsd", "double", "_mm_cvtsd_f64(_mm_min_sd(_mm_set_sd(a), _mm_set_sd(b)))",
       "emmintrin.h", "sse2", x86},
      {"minimum.f32", "fminimumf", "float", "fminimumf(a, b)", c_math, "c23-minmax", {}, true},
      {"minimum.f64", "fminimum", "double", "fminimum(a, b)", c_math, "c23-minmax"},
      {"minimum_number.f32", "fminimum_numf", "float", "fminimum_numf(a, b)", c_math, "c23-minmax", {}, true},
      {"minimum_number.f64", "fminimum_num", "double", "fminimum_num(a, b)", c_math, "c23-minmax"},
      {"fmin.f16", "fminf", "_Float16", "static_cast<_Float16>(fminf(a, b))", c_math, "float16", c},
      {"fmin.f16", "compare-select", "_Float16", compare, "", "float16", select},
      {"fmin.bf16", "fminf", "unsigned short",
       "shift_and_round(__float_as_uint(fminf(__uint_as_float(a << 16), __uint_as_float(b << 16))))", c_math,
       "cpu", c},
      {"fmin.bf16", "compare-select", "unsigned short",
       "__uint_as_float(a << 16) {0} __uint_as_float(b << 16) ? a : b", "", "cpu", select},

      {"fmin.f32 minimum_number.f32", "min.f32", "float", R"(LASTBIT_PTX_2("min.f32", float, "f", a, b))",
       ptx, "cuda"},
      {"fmin.f64 minimum_number.f64", "min.f64", "double", R"(LASTBIT_PTX_2("min.f64", double, "d", a, b))",
       ptx, "cuda"},
      {"minimum.f32",
       "min.NaN.f32",
       "float",
       R"(LASTBIT_PTX_2("min.NaN.f32", float, "f", a, b))",
       ptx,
       "sm_80",
       {},
       true},
      {"fmin.f16", "__hmin", "__half", "__hmin(a, b)", "cuda_fp16.h", "cuda_fp16.h", {}, true, true},
      {"fmin.bf16", "__hmin", "__nv_bfloat16", "__hmin(a, b)", "cuda_bf16.h", "cuda_bf16.h", {}, true, true},
      {"minimum_number.f16", "__hmin", "__half", "__hmin(a, b)", "cuda_fp16.h", "cuda_fp16.h"},
      {"minimum_number.bf16", "__hmin", "__nv_bfloat16", "__hmin(a, b)", "cuda_bf16.h", "cuda_bf16.h"},
      {"fmin.f16", "__hmin2", "__half2", "__hmin2(a, b)", "cuda_fp16.h", "cuda cuda_fp16.h"},
      {"fmin.bf16", "__hmin2", "__nv_bfloat162", "__hmin2(a, b)", "cuda_bf16.h", "cuda cuda_bf16.h"},
      {"fmin.f16", "compare-select", "__half", compare, "cuda_fp16.h", "cuda cuda_fp16.h", select},
      {"fmin.bf16", "compare-select", "__nv_bfloat16", compare, "cuda_bf16.h", "cuda cuda_bf16.h", select},
      {"minimum.f16",
       "__hmin_nan",
       "__half",
       "__hmin_nan(a, b)",
       "cuda_fp16.h",
       "cuda cuda_fp16.h",
       {},
       true},
      {"minimum.bf16", "__hmin_nan", "__nv_bfloat16", "__hmin_nan(a, b)", "cuda_bf16.h", "sm_80 cuda_bf16.h"},
      {"minimum.f16", "__hmin2_nan", "__half2", "__hmin2_nan(a, b)", "cuda_fp16.h", "cuda cuda_fp16.h"},
      {"minimum.bf16", "__hmin2_nan", "__nv_bfloat162", "__hmin2_nan(a, b)", "cuda_bf16.h",
       "sm_80 cuda_bf16.h"},

      {"minnum.f32",
       "v_min_f32",
       "float",
       R"(LASTBIT_AMDGCN_2("v_min_f32", a, b))",
       amdgcn,
       "ieee-bit",
       {{Situation::signalling, "with the IEEE bit clear, AMD's manuals have it return the number"}}},
      {"minimum_number.f32", "v_min_num_f32", "float", R"(LASTBIT_AMDGCN_2("v_min_num_f32", a, b))", amdgcn,
       "gfx12"},
      {"minimum.f32", "v_minimum_f32", "float", R"(LASTBIT_AMDGCN_2("v_minimum_f32", a, b))", amdgcn,
       "gfx12"},
  };
}

// The same call with both operands known at compile time.
Probe with_constants(Probe probe) {
  const Format& format = input_format(probe.specification);
  std::string arguments = fmt::format("lastbit::kernels::U{}", format.width());
  for (const std::uint64_t bits : folding_constants(format)) arguments += fmt::format(", {:#x}U", bits);
  probe.expression = fmt::format("Folded<{0}>::of(a, b, []({1} a, {1} b) {{ return {2}; }})", arguments,
                                 probe.type, probe.expression);
  probe.subject += "(constants)";
  probe.only_inputs = "constants";
  probe.in_survey = format == formats::f32;
  return probe;
}

// The same call with one variable twice, which a compiler may reduce to that variable.
Probe with_one_variable(Probe probe) {
  probe.expression = "(void)b, " + replaced(probe.expression, "(a, b)", "(a, a)");
  probe.subject += "(x,x)";
  probe.only_inputs = "nan-same";
  probe.in_survey = input_format(probe.specification) == formats::f32;
  return probe;
}

}  // namespace

std::vector<Probe> minmax_probes() {
  std::vector<Probe> probes;
  for (const MinMaxRow& row : rows()) {
    for (const std::string& id : split_words(row.ids)) {
      for (const bool is_max : {false, true}) {
        const auto mirrored = [&](const std::string& text) {
          return replaced(is_max ? replaced(text, "min", "max") : text, "{0}", is_max ? ">" : "<");
        };
        const Probe probe{.specification = parse_id(mirrored(id)),
                          .subject = mirrored(row.subject),
                          .type = row.type,
                          .expression = mirrored(row.expression),
                          .headers = split_words(row.header),
                          .needs = split_words(row.needs),
                          .permits = row.permits,
                          .in_survey = row.in_survey};
        probes.push_back(probe);
        if (row.has_forms) probes.insert(probes.end(), {with_constants(probe), with_one_variable(probe)});
      }
    }
  }
  return probes;
}

}  // namespace lastbit
