#include <fmt/core.h>

#include <algorithm>

#include "probes/contraction/formula.h"
#include "probes/engine/probe.h"

namespace lastbit {
namespace {

using fmt::format;

struct NumberType {
  const Format* format;
  const char* type;
  const char* header;
  const char* needs;
  const char* fma;       // Empty if the type has none.
  const char* multiply;  // The intrinsic that is never fused.
};

const std::vector<NumberType> number_types{
    {&formats::f32, "float", c_math, "cpu", "fmaf", ""},
    {&formats::f32, "float", c_math, "cuda", "fmaf", "__fmul_rn"},
    {&formats::f32, "float", c_math, "amd", "fmaf", ""},
    {&formats::f64, "double", c_math, "cpu", "fma", ""},
    {&formats::f64, "double", c_math, "amd", "fma", ""},
    {&formats::f64, "double", c_math, "cuda", "fma", "__dmul_rn"},
    {&formats::f16, "_Float16", c_math, "float16", "", ""},
    {&formats::f16, "__half", "cuda_fp16.h", "cuda cuda_fp16.h", "__hfma", "__hmul_rn"},
    {&formats::bf16, "__bf16", c_math, "bfloat16", "", ""},
    {&formats::bf16, "__nv_bfloat16", "cuda_bf16.h", "sm_80 cuda_bf16.h", "__hfma", "__hmul_rn"},
};

struct Shape {
  const char* name;
  std::size_t variables;
  Strings meanings;
  Strings products;  // Those that a caller might want too.
};

const std::vector<Shape> shapes{
    {"a*b+c", 3, {"a*b + c"}, {"a*b"}},
    {"a*b-c", 3, {"a*b - c"}, {"a*b"}},
    {"c-a*b", 3, {"c - a*b"}, {"a*b"}},
    {"a*b+c*d", 4, {"a*b + c*d"}, {"a*b", "c*d"}},
    {"a*b-c*d", 4, {"a*b - c*d"}, {"a*b", "c*d"}},
    {"-a*b+c*d", 4, {"-a*b + c*d"}, {"a*b"}},
    {"-a*b-c*d", 4, {"-a*b - c*d"}, {"a*b"}},
    {"rotation", 4, {"c*a + d*b", "c*b - d*a"}, {"c*a"}},
    {"complex-product", 4, {"a*c - b*d", "a*d + b*c"}, {"a*c"}},
    {"dot-product", 6, {"a*b + c*d + e*f"}, {"a*b"}},
};

std::string letters(std::size_t count, const char* prefix) {
  Strings names;
  for (std::size_t i = 0; i < count; ++i)
    names.push_back(prefix + std::string(1, static_cast<char>('a' + i)));
  return join(names, ", ");
}

std::string function_code(std::size_t variables, const std::string& body) {
  return format("LASTBIT_INLINE auto NAME({}) {{ {} }}", letters(variables, "T "), body);
}

Formula base(const std::string& operation, const NumberType& number, const std::string& subject,
             std::size_t variables) {
  return {.id = format("{}.{}", operation, number.format->name),
          .subject = subject,
          .format = number.format,
          .variables = variables,
          .type = number.type,
          .header = number.header,
          .needs = split_words(number.needs)};
}

void add_contexts(std::vector<Formula>& all, const NumberType& number, const Shape& shape) {
  const bool is_f32 = *number.format == formats::f32;
  const bool is_main = shape.name == std::string_view("a*b+c*d");
  const std::string result = shape.meanings.size() == 1
                                 ? format("T({})", shape.meanings[0])
                                 : format("Both<T>{{T({}), T({})}}", shape.meanings[0], shape.meanings[1]);
  const auto add = [&](const std::string& context, const std::string& code) {
    Formula& formula =
        all.emplace_back(base("contract", number, format("{} ({})", shape.name, context), shape.variables));
    formula.meanings = shape.meanings;
    formula.code = code;
    const bool inlined = context == "inlined";
    const bool is_plain =
        is_main || shape.name == std::string_view("a*b-c*d") || shape.name == std::string_view("a*b+c");
    formula.in_matrix = is_f32 ? is_main || inlined : is_main && inlined;
    formula.in_survey = is_f32 ? is_main || (inlined && is_plain) : is_main && inlined;
  };
  add("alone",
      format("LASTBIT_NOINLINE auto NAME_alone({}) {{ return {}; }}\n", letters(shape.variables, "T "),
             result) +
          function_code(shape.variables, format("return NAME_alone({});", letters(shape.variables, ""))));
  add("inlined", function_code(shape.variables, format("return {};", result)));
  for (const std::string& product : shape.products) {
    const char* both =
        shape.meanings.size() == 1 ? "Both<T>{{{}, term}}" : "Both<Both<T>>{{{}, {{term, term}}}}";
    add(product + " reused", function_code(shape.variables, format("const T term = {}; return {};", product,
                                                                   format(fmt::runtime(both), result))));
  }
}

// Each is tried where a compiler would most like to do otherwise: with a product reused.
void add_pins(std::vector<Formula>& all, const NumberType& number) {
  const auto add = [&](const std::string& subject, const std::string& meaning, const std::string& body) {
    Formula& formula = all.emplace_back(base("contract", number, subject, 4));
    formula.meanings = {meaning};
    formula.code = function_code(4, "const T term = a*b; " + body);
    formula.pinned = true;
    formula.in_matrix = formula.in_survey = *number.format == formats::f32;
  };
  if (*number.fma != '\0') {
    add(format("{}(a,b,c*d)", number.fma), "fma(a, b, c*d)",
        format("return Both<T>{{{}(a, b, c*d), term}};", number.fma));
    add(format("{}(c,d,a*b)", number.fma), "fma(c, d, a*b)",
        format("return Both<T>{{{}(c, d, a*b), c*d}};", number.fma));
  }
  if (*number.multiply != '\0') {
    add(format("{0}(a,b)+{0}(c,d)", number.multiply), "a*b + c*d",
        format("return Both<T>{{{0}(a, b) + {0}(c, d), term}};", number.multiply));
  }
}

// A compiler may merge a product with the conversion that follows it, if the bits stay the same.
void add_narrowing(std::vector<Formula>& all, const NumberType& half) {
  Formula& formula = all.emplace_back(base("contract.f32", half, "(half)(a*b) (inlined)", 2));
  formula.format = &formats::f32;
  formula.type = "float";
  formula.meanings = {"(half)(a*b)"};
  formula.rows = RowKind::zeros;
  formula.code = function_code(2, format("return static_cast<{}>(a*b);", half.type));
  formula.in_survey = true;
}

// HIP defines __fmul_rn as a plain product, so unlike CUDA's it can be fused.
void add_hip_intrinsic(std::vector<Formula>& all) {
  Formula& formula = all.emplace_back(
      base("contract", {&formats::f32, "float", c_math, "amd"}, "__fmul_rn(a,b)+c (HIP)", 3));
  formula.meanings = {"a*b + c"};
  formula.code = function_code(3, "return __fmul_rn(a, b) + c;");
  formula.in_survey = true;
}

// What the flags beyond contraction act on.
void add_flag_probes(std::vector<Formula>& all, const NumberType& number) {
  struct Row {
    const char* operation;
    const char* expression;
    std::size_t variables;
    RowKind rows;
    bool for_f64;
  };
  const bool is_f32 = *number.format == formats::f32;
  for (const Row& row : std::initializer_list<Row>{{"flush", "a*b", 2, RowKind::tiny, true},
                                                   {"flush", "a+b", 2, RowKind::tiny, false},
                                                   {"div", "a/b", 2, RowKind::ordinary, true},
                                                   {"div", "a/3", 1, RowKind::ordinary, true},
                                                   {"sqrt", "sqrt(a)", 1, RowKind::positive, true},
                                                   {"reassociate", "a+b-a", 2, RowKind::spread, true},
                                                   {"reassociate", "a+b+c+d", 4, RowKind::ordinary, false},
                                                   {"sin", "sinf(a)", 1, RowKind::mixed, false},
                                                   {"exp", "expf(a)", 1, RowKind::mixed, false},
                                                   {"fmin", "fminf(a,b)", 2, RowKind::mixed, false},
                                                   {"add", "a+0", 1, RowKind::mixed, false},
                                                   {"isnan", "a!=a", 1, RowKind::mixed, false}}) {
    if (!is_f32 && !row.for_f64) continue;
    const std::string expression = is_f32 ? replaced(row.expression, "sqrt(", "sqrtf(") : row.expression;
    Formula& formula = all.emplace_back(base(row.operation, number, expression, row.variables));
    if (row.rows != RowKind::mixed) formula.meanings = {expression};
    formula.rows = row.rows;
    if (formula.id.starts_with("sin") || formula.id.starts_with("exp")) formula.needs.emplace_back("libm");
    formula.code = function_code(row.variables, format("return {};", expression));
    formula.in_matrix = true;
    formula.in_survey = is_f32;
  }
}

}  // namespace

const std::vector<Formula>& formula_catalogue() {
  static const std::vector<Formula> formulas = [] {
    std::vector<Formula> all;
    for (const NumberType& number : number_types) {
      for (const Shape& shape : shapes) add_contexts(all, number, shape);
      add_pins(all, number);
      if (*number.format == formats::f16) add_narrowing(all, number);
    }
    add_hip_intrinsic(all);
    for (const NumberType& number : number_types) {
      if (number.format->width() >= 32) add_flag_probes(all, number);
    }
    return all;
  }();
  return formulas;
}

std::vector<Formula> select_formulas(const std::string& id_pattern, const std::string& subject_pattern) {
  std::vector<Formula> formulas = formula_catalogue();
  // A subject's name has stars of its own, so one that is named exactly is not also taken as a glob.
  const auto is_named = [&](const Formula& formula) {
    return formula.subject == subject_pattern || formula.subject.starts_with(subject_pattern + " (");
  };
  const bool exact = std::ranges::any_of(formulas, is_named);
  std::erase_if(formulas, [&](const Formula& formula) {
    return !formula.is_contraction_probe() || !glob_matches(id_pattern, formula.id) ||
           !(exact ? is_named(formula) : glob_matches(subject_pattern, formula.subject));
  });
  return formulas;
}

std::vector<Formula> offered(std::vector<Formula> formulas, const Features& features) {
  std::erase_if(formulas, [&](const Formula& formula) { return !has_all(features, formula.needs); });
  return formulas;
}

Formula user_formula(const std::string& function) {
  return {.id = "flags", .subject = function, .rows = RowKind::mixed, .user = parse_user_function(function)};
}

std::vector<CompiledSubject> compile_formulas(Compiler& compiler, const std::vector<Formula>& formulas,
                                              const Strings& flags) {
  std::vector<SubjectSource> sources;
  sources.reserve(formulas.size());
  for (const Formula& one : formulas)
    sources.push_back({one.subject, {}, one.user, one.type, one.code, {one.header}});
  return compile_together(compiler, sources, flags);
}

}  // namespace lastbit
