// The built-in cast subjects. Vendors name their conversions by pattern, so most rows come from a loop.
#include <fmt/core.h>

#include <array>
#include "probes/casts/casts.h"

namespace lastbit {
namespace {

using fmt::format;

// A format, with its C++ type and the word for it in the names of CUDA's intrinsics.
struct Kind {
  std::string format;
  std::string type;
  std::string word;
};

const Kind f64{"f64", "double", "double"};
const Kind f32{"f32", "float", "float"};
const Kind f16{"f16", "__half", "half"};
const Kind bf16{"bf16", "__nv_bfloat16", "bfloat16"};
const std::array<Kind, 4> integers{{{"i32", "int", "int"},
                                    {"u32", "unsigned", "uint"},
                                    {"i64", "long long", "ll"},
                                    {"u64", "unsigned long long", "ull"}}};
const std::array<std::string, 4> modes{"rn", "rz", "ru", "rd"};

class CastTable {
 public:
  // Applies to the rows that follow. A header of CUDA's is also a need.
  void section(const std::string& header, const std::string& needs) {
    headers_ = split_words(header);
    needs_ = split_words(needs);
    for (const std::string& name : headers_) {
      if (name.starts_with("cuda_") || name == "mma.h") needs_.push_back(name);
    }
  }

  // `formats` is the id without "cast.". The expression defaults to a call of the subject.
  Probe& add(const std::string& formats, const std::string& subject, const std::string& type,
             const std::string& expression = "", bool on_host = true) {
    Probe& probe = probes.emplace_back(Probe{.specification = parse_id("cast." + formats),
                                             .subject = subject,
                                             .type = type,
                                             .expression = expression.empty() ? subject + "(a)" : expression,
                                             .headers = headers_,
                                             .needs = needs_});
    if (!on_host) probe.needs.emplace_back("cuda");
    return probe;
  }

  // A C++ conversion, which truncates on the way to an integer.
  Probe& convert(const Kind& from, const Kind& to, const std::string& subject,
                 const std::string& modifiers = "", bool on_host = true) {
    const bool truncates = find_format(to.format)->is_integer();
    return add(format("{}.{}{}", from.format, to.format, truncates ? ".rz" : modifiers), subject, from.type,
               format("static_cast<{}>(a)", to.type), on_host);
  }

  std::vector<Probe> probes;

 private:
  Strings headers_;
  Strings needs_;
};

void add_language(CastTable& rows) {
  rows.section("", "");
  rows.convert(f64, f32, "static_cast").in_survey = true;
  rows.convert(f32, f64, "static_cast");
  for (const Kind& real : {f32, f64}) {
    for (const Kind& whole : integers) {
      rows.convert(real, whole, "static_cast").in_survey =
          whole.format == "i32" || (real.format == "f32" && whole.format == "i64");
      rows.convert(whole, real, "static_cast");
    }
  }
  for (const auto& [narrow, need] :
       {std::pair{Kind{"f16", "_Float16"}, "float16"}, {Kind{"bf16", "__bf16"}, "bfloat16"}}) {
    rows.section("", need);
    for (const Kind& other : {f32, f64, integers[0], integers[1], integers[2], integers[3]}) {
      rows.convert(other, narrow, narrow.type).in_survey = other.format == "f32" && narrow.format == "f16";
      if (find_format(other.format)->is_integer())
        rows.probes.back().permits = {
            {Situation::double_rounding, "C++ lets an integer go to either neighbour"}};
      rows.convert(narrow, other, narrow.type);
    }
  }
  rows.section("", "cpu");
  rows.add("f32.bf16", "shift-and-round", "unsigned", "shift_and_round(a)").in_survey = true;
}

void add_x86(CastTable& rows) {
  rows.section("immintrin.h", "f16c");
  for (const auto& [mode, name] :
       {std::pair{"rn", "NEAREST_INT"}, {"rz", "ZERO"}, {"ru", "POS_INF"}, {"rd", "NEG_INF"}}) {
    rows.add(format("f32.f16.{}", mode), "f16c", "__m256",
             format("_mm256_cvtps_ph(a, _MM_FROUND_TO_{})", name))
        .in_survey = mode == modes[0];
  }
  rows.add("f16.f32", "f16c", "__m128i", "_mm256_cvtph_ps(a)");
  rows.section("immintrin.h", "avx512bf16");
  Probe& bfloat = rows.add("f32.bf16", "vcvtneps2bf16", "__m256", "_mm256_cvtneps_pbh(a)");
  bfloat.permits = {{Situation::subnormal, "Intel's manual has it treat subnormals as zero"}};
  bfloat.in_survey = true;
  rows.section("emmintrin.h", "sse2");
  rows.add("f32.i32", "cvtps2dq", "__m128", "_mm_cvtps_epi32(a)");
  rows.add("f32.i64", "cvtss2si", "float", "_mm_cvtss_si64(_mm_set_ss(a))");
  rows.add("f64.i32", "cvtsd2si", "double", "_mm_cvtsd_si32(_mm_set_sd(a))");
  rows.add("f64.i64", "cvtsd2si", "double", "_mm_cvtsd_si64(_mm_set_sd(a))");
}

Probe& add_intrinsic(CastTable& rows, const Kind& from, const Kind& to, const std::string& mode,
                     bool on_host) {
  return rows.add(format("{}.{}.{}", from.format, to.format, mode),
                  format("__{}2{}_{}", from.word, to.word, mode), from.type, "", on_host);
}

void add_cuda_intrinsics(CastTable& rows) {
  rows.section("", "");
  for (const std::string& mode : modes) {
    add_intrinsic(rows, f64, f32, mode, false);
    for (const Kind& whole : integers) {
      add_intrinsic(rows, f32, whole, mode, false);
      add_intrinsic(rows, f64, whole, mode, false);
      add_intrinsic(rows, whole, f32, mode, false);
      if (mode == "rn" || whole.format.ends_with("64")) add_intrinsic(rows, whole, f64, mode, false);
    }
  }
}

// Modes that only PTX offers.
void add_ptx(CastTable& rows) {
  const auto add = [&](const std::string& formats, const std::string& instruction, const Kind& from) {
    const bool wide = instruction.ends_with("tf32.f32");
    rows.add(formats, instruction, from.type,
             format(R"(LASTBIT_PTX_1("{}", {}, "{}", a))", instruction,
                    wide ? R"(unsigned, "r")" : R"(unsigned short, "h")", from.format == "f32" ? 'f' : 'd'));
  };
  rows.section("mma.h", "sm_80");
  rows.add("f32.tf32.rna", "__float_to_tf32", "float", "nvcuda::wmma::__float_to_tf32(a)");
  rows.section("subjects/built_in/ptx.h", "sm_80");
  add("f32.tf32.rna.sat", "cvt.rna.satfinite.tf32.f32", f32);
  for (const char* to : {"f16", "bf16"}) {
    for (const char* mode : {"rn", "rz"}) {
      add(format("f32.{}.{}.sat", to, mode), format("cvt.{}.satfinite.{}.f32", mode, to), f32);
    }
  }
  rows.section("subjects/built_in/ptx.h", "sm_90");
  add("f32.tf32", "cvt.rn.tf32.f32", f32);
  add("f32.tf32.rz", "cvt.rz.tf32.f32", f32);
  for (const char* to : {"f16", "bf16"}) {
    for (const auto& [mode, name] : {std::pair{"rz", "rz"}, {"ru", "rp"}, {"rd", "rm"}}) {
      add(format("f64.{}.{}", to, mode), format("cvt.{}.{}.f64", name, to), f64);
    }
  }
}

// cuda_fp16.h and cuda_bf16.h. On the host, a conversion operator that only forwards is left out.
void add_cuda_halves(CastTable& rows, const Kind& half, const std::string& header) {
  const bool is_f16 = half.format == "f16";
  const std::string pair = half.type + "2";
  const std::string narrowing = "f32." + half.format;
  const std::string widening = half.format + ".f32";
  rows.section(header + " subjects/built_in/cuda_halves.h", "");
  for (const std::string& mode : modes) {
    add_intrinsic(rows, f32, half, mode, true).in_survey = mode == "rn";
    for (const Kind& whole : integers) {
      add_intrinsic(rows, half, whole, mode, mode == "rz");
      add_intrinsic(rows, whole, half, mode, is_f16 || mode == "rn");
    }
  }
  rows.add(narrowing, "__float2" + half.word, "float", "", false);
  rows.add("f64." + half.format, "__double2" + half.word, "double");
  rows.add(widening, format("__{}2float", half.word), half.type);
  rows.add(narrowing, format("__floats2{}2_rn", half.word), "float",
           format("__floats2{}2_rn(a, b)", half.word));
  rows.add(narrowing, format("__float22{}2_rn", half.word), "float2", "", false);
  rows.add(widening, format("__{}22float2", half.word), pair);
  for (const auto& [lane, member, side] : {std::tuple{0, "x", "low"}, {1, "y", "high"}}) {
    const std::string broadcast = format("__float2{}2_rn", half.word);
    rows.add(narrowing, format("{}.{}", broadcast, member), "float", format("{}(a).{}", broadcast, member),
             false);
    rows.add(widening, format("__{}2float", side), "unsigned short",
             format("__{}2float(pair_with<{}, {}>(a))", side, pair, lane));
  }
  rows.convert(f64, half, half.type, "", false);
  for (const Kind& other : {f32, integers[0], integers[1], integers[2], integers[3]}) {
    rows.convert(other, half, half.type, "", false);
    rows.convert(half, other, half.type, "", false);
  }
  rows.section("cuda_bf16.h", "");
  rows.convert(is_f16 ? bf16 : f16, half, half.type);
}

struct Small {
  std::string format;
  std::string family;  // As in __nv_fp8_e4m3.
  std::string suffix;
  std::string header;
  std::string needs;
  std::string stem;  // As in __nv_cvt_float_to_fp8.
  // An id's modifiers, and the arguments that choose them.
  std::vector<std::pair<std::string, std::string>> choices;
  std::string constructor_modifiers;
  std::string interpretation;
};

std::vector<Small> small_formats() {
  std::vector<Small> all;
  for (const auto& [name, suffix, kind] :
       {std::tuple{"e4m3fn", "e4m3", "__NV_E4M3"}, {"e5m2", "e5m2", "__NV_E5M2"}}) {
    all.push_back({name,
                   "fp8",
                   suffix,
                   "cuda_fp8.h",
                   "",
                   "fp8",
                   {{"", format("__NV_NOSAT, {}", kind)}, {".sat", format("__NV_SATFINITE, {}", kind)}},
                   ".sat",
                   kind});
  }
  for (const auto& [name, family, kind] :
       {std::tuple{"e2m3", "fp6", "__NV_E2M3"}, {"e3m2", "fp6", "__NV_E3M2"}, {"e2m1", "fp4", "__NV_E2M1"}}) {
    all.push_back({name,
                   family,
                   name,
                   format("cuda_{}.h", family),
                   "",
                   family,
                   {{"", format("{}, cudaRoundNearest", kind)}, {".rz", format("{}, cudaRoundZero", kind)}},
                   "",
                   kind});
  }
  // e8m0 joined cuda_fp8.h in the release that brought cuda_fp6.h.
  all.push_back({"e8m0",
                 "fp8",
                 "e8m0",
                 "cuda_fp8.h",
                 "cuda_fp6.h",
                 "e8m0",
                 {{".rz", "__NV_NOSAT, cudaRoundZero"},
                  {".rz.sat", "__NV_SATFINITE, cudaRoundZero"},
                  {".ru", "__NV_NOSAT, cudaRoundPosInf"},
                  {".ru.sat", "__NV_SATFINITE, cudaRoundPosInf"}},
                 ".ru.sat"});
  return all;
}

void add_small_functions(CastTable& rows, const Small& small) {
  const bool is_scale = small.format == "e8m0";
  struct Wide {
    const char *format, *word, *type, *pair_word, *pair_type;
  };
  for (const Wide& wide : {Wide{"f64", "double", "double", "double2", "double2"},
                           Wide{"f32", "float", "float", "float2", "float2"},
                           Wide{"f16", "halfraw", "__half_raw", "halfraw2", "__half2_raw"},
                           Wide{"bf16", "bfloat16raw", "__nv_bfloat16_raw",
                                is_scale ? "bfloat162raw" : "bfloat16raw2", "__nv_bfloat162_raw"}}) {
    if (is_scale && wide.format == f16.format) continue;
    for (const auto& [modifiers, arguments] : small.choices) {
      const std::string formats = format("{}.{}{}", wide.format, small.format, modifiers);
      const std::string single = format("__nv_cvt_{}_to_{}", wide.word, small.stem);
      const std::string paired = format("__nv_cvt_{}_to_{}x2", wide.pair_word, small.stem);
      rows.add(formats, single, wide.type, format("{}(a, {})", single, arguments)).in_survey =
          small.stem == "fp8" && wide.format == f32.format;
      rows.add(formats, paired, wide.pair_type, format("{}(a, {})", paired, arguments));
    }
  }
  const std::string formats = small.format + (is_scale ? ".bf16" : ".f16");
  const std::string arguments = is_scale ? "(a)" : format("(a, {})", small.interpretation);
  const std::string single = format("__nv_cvt_{}_to_{}", small.stem, is_scale ? "bf16raw" : "halfraw");
  const std::string paired = format("__nv_cvt_{}x2_to_{}", small.stem, is_scale ? "bf162raw" : "halfraw2");
  rows.add(formats, single, format("__nv_{}_storage_t", small.family), single + arguments);
  rows.add(formats, paired, format("__nv_{}x2_storage_t", small.family), paired + arguments);
}

// The constructors and conversion operators of __nv_fp8_e4m3 and its kin. On the host, those that only
// forward to a function above are left out.
void add_small_classes(CastTable& rows, const Small& small) {
  const auto with_lanes = [&](const char* lanes) {
    return Kind{small.format, format("__nv_{}{}_{}", small.family, lanes, small.suffix)};
  };
  const Kind single = with_lanes("");
  const Kind pair = with_lanes("x2");
  const Kind quad = with_lanes("x4");
  const std::string& modifiers = small.constructor_modifiers;
  for (const Kind& real : {f64, f32, f16, bf16}) {
    const Kind real_pair{real.format, real.type + "2"};
    rows.convert(real, single, single.type, modifiers, small.format == "e8m0" && real.format == "f16");
    rows.convert(single, real, single.type);
    rows.convert(real_pair, pair, pair.type, modifiers, false);
    if (real.format == "f32" || real.format == "f16" || (real.format == "bf16" && small.format == "e8m0")) {
      rows.convert(pair, real_pair, pair.type);
    }
    if (real.format == "f32" || real.format == "f64") {
      rows.convert({real.format, real.type + "4"}, quad, quad.type, modifiers, false);
    } else {
      rows.add(format("{}.{}{}", real.format, small.format, modifiers), quad.type, real_pair.type,
               quad.type + "(a, b)", false);
    }
  }
  rows.convert(quad, {"f32", "float4"}, quad.type);
  for (const Kind& whole : integers) {
    rows.convert(whole, single, single.type, modifiers);
    rows.convert(single, whole, single.type);
  }
}

// HIP's functions have CUDA's names and other definitions, so their subjects say whose they are.
void add_hip_halves(CastTable& rows) {
  const auto add = [&](const std::string& formats, const std::string& name, const std::string& type,
                       const std::string& expression = "") {
    rows.add(formats, name + " (HIP)", type, expression.empty() ? name + "(a)" : expression);
  };
  rows.section("subjects/built_in/hip_halves.h", "hip_fp16.h");
  add("f32.f16", "__float2half", "float");
  for (const std::string& mode : modes) add("f32.f16." + mode, "__float2half_" + mode, "float");
  add("f32.f16", "__floats2half2_rn", "float", "__floats2half2_rn(a, b)");
  add("f16.f32", "__half2float", "__half");
  add("f64.f16", "__half", "double");
  rows.probes.back().permits = {{Situation::double_rounding, "HIP does not say how this constructor rounds"}};
  rows.section("subjects/built_in/hip_halves.h", "hip_bfloat16.h");
  add("f32.bf16", "hip_bfloat16", "float", "hip_bfloat16(a).data");
  add("f32.bf16.rz", "hip_bfloat16", "float", "hip_bfloat16(a, hip_bfloat16::truncate).data");
  rows.section("subjects/built_in/hip_halves.h", "amd hip_fp16.h");
  for (const std::string& mode : modes) {
    add("f64.f32." + mode, "__double2float_" + mode, "double");
    add("f32.i32." + mode, "__float2int_" + mode, "float");
    add("i32.f32." + mode, "__int2float_" + mode, "int");
  }
}

// Conversions that only Clang's built-in functions reach.
void add_amd_instructions(CastTable& rows) {
  rows.section("", "amd");
  rows.add("f32.f16.rz", "v_cvt_pkrtz_f16_f32", "float",
           "__builtin_bit_cast(unsigned, __builtin_amdgcn_cvt_pkrtz(a, b))");
  for (const auto& [need, format_name, word] : {std::tuple{"fp8-fnuz", "e4m3fnuz", "fp8"},
                                                {"fp8-fnuz", "e5m2fnuz", "bf8"},
                                                {"fp8-ocp", "e4m3fn", "fp8"},
                                                {"fp8-ocp", "e5m2", "bf8"}}) {
    rows.section("", need);
    rows.add(format("f32.{}", format_name), format("v_cvt_pk_{}_f32", word), "float",
             format("static_cast<unsigned short>(__builtin_amdgcn_cvt_pk_{}_f32(a, b, 0, false))", word));
    rows.add(format("{}.f32", format_name), format("v_cvt_f32_{}", word), "unsigned char",
             format("__builtin_amdgcn_cvt_f32_{}(a, 0)", word));
  }
}

}  // namespace

std::vector<Probe> cast_probes() {
  CastTable rows;
  add_x86(rows);
  add_language(rows);
  add_cuda_intrinsics(rows);
  add_cuda_halves(rows, f16, "cuda_fp16.h");
  add_cuda_halves(rows, bf16, "cuda_bf16.h");
  add_ptx(rows);
  add_hip_halves(rows);
  add_amd_instructions(rows);
  for (const Small& small : small_formats()) {
    rows.section(small.header, small.needs);
    add_small_functions(rows, small);
    add_small_classes(rows, small);
  }
  return rows.probes;
}

}  // namespace lastbit
