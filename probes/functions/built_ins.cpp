// The built-in subjects of arithmetic and of math functions.
#include <fmt/core.h>
#include "probes/functions/function_sweep.h"

namespace lastbit {
namespace {

using fmt::format;

const std::vector<std::pair<std::string, std::string>> operators{
    {"add", "a + b"}, {"sub", "a - b"}, {"mul", "a * b"}, {"div", "a / b"}, {"neg", "-a"}};

class FunctionRows {
 public:
  // Applies to the rows that follow.
  void section(const std::string& format_name, const std::string& type, const std::string& headers,
               const std::string& needs) {
    format_ = format_name;
    base_ = {.type = type, .headers = split_words(headers), .needs = split_words(needs)};
  }

  // `name` may have modifiers after a dot. The expression defaults to a call of the subject.
  Probe& add(const std::string& name, const std::string& subject, const std::string& expression = "") {
    Strings parts = split(name, '.');
    parts.insert(parts.begin() + 1, format_);
    Probe& probe = probes.emplace_back(base_);
    probe.specification = parse_id(join(parts, "."));
    const auto& rule = std::get<FunctionRule>(probe.specification);
    probe.subject = subject;
    probe.expression =
        expression.empty() ? format("{}({})", subject, operands_text(rule.function->arity)) : expression;
    probe.rounds_correctly = rule.is_arithmetic() || rule.is("rcp") || !rule.function->may_be_approximate;
    return probe;
  }

  void add_operators() {
    for (const auto& [name, expression] : operators)
      add(name, "operator" + std::string(1, expression[name == "neg" ? 0 : 2]),
          format("static_cast<{}>({})", base_.type, expression));
  }

  // `widen` and `narrow` each have {} for their argument.
  void add_through_float(const std::string& subject, const std::string& widen, const std::string& narrow,
                         const std::string& modifier = "") {
    std::vector<std::pair<std::string, std::string>> all = operators;
    all.insert(all.end(), {{"sqrt", "sqrtf(a)"}, {"abs", "fabsf(a)"}, {"fma", "fmaf(a, b, c)"}});
    for (const auto& [name, expression] : all) {
      const std::string wide = format("[](float a, float b, float c) {{ return {}; }}({})", expression,
                                      operands_in(widen, find_swept_function(name)->arity));
      add(name + modifier, subject, replaced(narrow, "{}", wide)).permits = {
          {Situation::double_rounding, "a computation in float is rounded to float first"}};
    }
  }

  std::vector<Probe> probes;

 private:
  static std::string operands_in(const std::string& widen, int arity) {
    return format("{}, {}, {}", replaced(widen, "{}", "a"), arity > 1 ? replaced(widen, "{}", "b") : "0",
                  arity > 2 ? replaced(widen, "{}", "c") : "0");
  }

  std::string format_;
  Probe base_;
};

void add_c(FunctionRows& rows, const std::string& name, const std::string& type, const std::string& suffix) {
  const auto add_all = [&](const char* needs, const char* functions) {
    rows.section(name, type, c_math, needs);
    for (const std::string& function : split_words(functions)) rows.add(function, function + suffix);
  };
  rows.section(name, type, "", "");
  rows.add_operators();
  rows.add("rcp", "1/x", "1 / a");
  add_all("", "sqrt fma fabs");
  add_all("libm",
          "cbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh "
          "acosh atanh erf erfc "
          "tgamma lgamma j0 j1 y0 y1 trunc floor ceil round rint nearbyint pow atan2 hypot fmod remainder "
          "fdim copysign");
  add_all("cpu", "roundeven");
  add_all("cuda", "rsqrt rcbrt sinpi cospi");
  add_all("c23-math", "rsqrt sinpi cospi tanpi asinpi acospi atanpi exp2m1 exp10m1 log2p1 log10p1");

  rows.section(name, type, std::string(c_math) + " subjects/built_in/x86_rounding.h", "sse2");
  for (const auto& [mode, control] : {std::pair{"rz", "TOWARD_ZERO"}, {"ru", "UP"}, {"rd", "DOWN"}}) {
    for (const auto& [function, expression] : {std::pair{"add", "a + b"},
                                               {"sub", "a - b"},
                                               {"mul", "a * b"},
                                               {"div", "a / b"},
                                               {"sqrt", "sqrt(a)"},
                                               {"fma", "fma(a, b, c)"}}) {
      const int arity = find_swept_function(function)->arity;
      rows.add(format("{}.{}", function, mode), "fesetround",
               format("(round_with(_MM_ROUND_{}, {}), {})", control, operands_text(arity), expression));
    }
  }
}

void add_cuda_intrinsics(FunctionRows& rows) {
  for (const auto& [name, type, letter, fma] :
       {std::tuple{"f32", "float", "f", "__fmaf"}, {"f64", "double", "d", "__fma"}}) {
    rows.section(name, type, "", "cuda");
    for (const char* mode : {"rn", "rz", "ru", "rd"}) {
      for (const char* function : {"add", "sub", "mul", "div", "sqrt", "rcp"})
        rows.add(format("{}.{}", function, mode), format("__{}{}_{}", letter, function, mode));
      rows.add(format("fma.{}", mode), format("{}_{}", fma, mode));
    }
  }
  rows.section("f32", "float", "", "cuda");
  rows.add("rsqrt", "__frsqrt_rn").rounds_correctly = true;
  rows.add("div", "__fdividef");
  for (const std::string& function : split_words("exp exp10 log log2 log10 sin cos tan tanh pow"))
    rows.add(function, format("__{}f", function));
}

void add_cuda_halves(FunctionRows& rows, const std::string& name, const std::string& type,
                     const std::string& header) {
  rows.section(name, type, header, header);
  for (const std::string& function : split_words("add sub mul div abs neg"))
    rows.add(function, "__h" + function);
  rows.section(name, type, header, "sm_80 " + header);
  rows.add("fma", "__hfma");
  for (const std::string& function :
       split_words("sqrt rcp rsqrt exp exp2 exp10 log log2 log10 sin cos tanh trunc floor ceil rint"))
    rows.add(function, "h" + function);
  rows.add("tanh", "htanh_approx");
  rows.section(name, type + "2", header, "sm_80 " + header);
  for (const std::string& function : split_words("add sub mul fma"))
    rows.add(function, format("__h{}2", function));
}

// What a host has for 16 bits: the f32 function, rounded again.
void add_narrowed_functions(FunctionRows& rows, const std::string& name) {
  rows.section(name, "lastbit::" + name, format("{} {}", c_math, arithmetic_header), "cpu");
  for (const std::string& function : split_words("exp exp2 exp10 log log2 log10 sin cos tan tanh erf"))
    rows.add(function, function + "f",
             format("lastbit::cast<lastbit::{}>({}f(lastbit::cast<float>(a)))", name, function));
}

void add_narrow_formats(FunctionRows& rows) {
  for (const auto& [name, type, need] :
       {std::tuple{"f16", "_Float16", "float16"}, {"bf16", "__bf16", "bfloat16"}}) {
    rows.section(name, type, c_math, need);
    rows.add_operators();
  }
  for (const std::string name : {"f16", "bf16", "e4m3fn", "e5m2"}) {
    rows.section(name, "lastbit::" + name, format("{} {}", c_math, arithmetic_header), "");
    rows.add_through_float("through-float", "lastbit::cast<float>({})",
                           "lastbit::cast<lastbit::" + name + ">({})");
  }
  for (const auto& [name, type] :
       {std::pair<const char*, std::string>{"e4m3fn", "__nv_fp8_e4m3"}, {"e5m2", "__nv_fp8_e5m2"}}) {
    rows.section(name, type, format("{} cuda_fp8.h", c_math), "cuda_fp8.h");
    rows.add_through_float(type, "static_cast<float>({})", type + "({})", ".sat");
  }
}

}  // namespace

std::vector<Probe> function_probes() {
  FunctionRows rows;
  add_c(rows, "f32", "float", "f");
  add_c(rows, "f64", "double", "");
  add_cuda_intrinsics(rows);
  add_cuda_halves(rows, "f16", "__half", "cuda_fp16.h");
  add_cuda_halves(rows, "bf16", "__nv_bfloat16", "cuda_bf16.h");
  add_narrow_formats(rows);
  for (const char* name : {"f16", "bf16"}) add_narrowed_functions(rows, name);
  return rows.probes;
}

}  // namespace lastbit
