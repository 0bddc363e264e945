#include "semantics/specification.h"

#include <algorithm>
#include <cctype>

#include "semantics/definition.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

constexpr std::array minmax_formats{&formats::f32, &formats::f64, &formats::f16, &formats::bf16};

bool is_cast(const Format& from, const Format& to) {
  return from != to && !(from.is_integer() && to.is_integer());
}

template <class Rule>
bool read_modifiers(std::span<const std::string> modifiers, Rule& rule) {
  bool has_rounding = false;
  for (const std::string& modifier : modifiers) {
    const auto* rounding = std::ranges::find(rounding_names, modifier, &RoundingName::modifier);
    if (modifier == "sat" && rule.overflow == Overflow::ieee) {
      rule.overflow = Overflow::saturate;
    } else if (!modifier.empty() && rounding != rounding_names.end() && !has_rounding) {
      rule.rounding = rounding->mode;
      has_rounding = true;
    } else {
      return false;
    }
  }
  return true;
}

bool has_arithmetic(const Format& format) {
  return format.has_nan() && format.has_zero() && format.padding == 0;
}

// The format and the modifiers.
std::optional<Specification> parse_function(const Function* function, std::span<const std::string> parts) {
  if (parts.empty()) return std::nullopt;
  FunctionRule rule{function, find_format(parts[0])};
  if (rule.function == nullptr || rule.format == nullptr || !has_arithmetic(*rule.format) ||
      !read_modifiers(parts.subspan(1), rule))
    return std::nullopt;
  return rule;
}

std::optional<Specification> parse_cast(const Strings& parts) {
  if (parts.size() < 3) return std::nullopt;
  CastRule rule{find_format(parts[1]), find_format(parts[2])};
  if (rule.from == nullptr || rule.to == nullptr || !is_cast(*rule.from, *rule.to)) return std::nullopt;
  if (!read_modifiers(std::span(parts).subspan(3), rule)) return std::nullopt;
  // fp6 and fp4 saturate whatever the id says.
  if (!rule.to->has_nan() && !rule.to->is_integer()) rule.overflow = Overflow::ieee;
  return rule;
}

std::vector<MinMaxRule> all_minmax_rules() {
  std::vector<MinMaxRule> rules;
  for (const MinMaxFamily& family : minmax_families) {
    for (const Format* format : minmax_formats) {
      rules.insert(rules.end(), {{&family, false, format}, {&family, true, format}});
    }
  }
  return rules;
}

Strings all_ids() {
  Strings ids;
  for (const MinMaxRule& rule : all_minmax_rules()) ids.push_back(describe(rule));
  for (const Format* from : all_formats()) {
    for (const Function* function : swept_functions()) {
      if (has_arithmetic(*from)) ids.push_back(describe(FunctionRule{function, from}));
    }
    for (const Format* to : all_formats()) {
      for (const RoundingName& rounding : rounding_names) {
        if (!is_cast(*from, *to) || rounding.modifier.empty()) continue;
        ids.push_back(describe(CastRule{from, to, rounding.mode}));
        ids.push_back(ids.back() + ".sat");
      }
    }
  }
  return ids;
}

}  // namespace

std::optional<Specification> try_parse_id(std::string_view id) {
  if (const std::size_t in = id.rfind(" in "); in != std::string_view::npos) {
    try {
      return parse_function(&function_defined_by(id.substr(0, in)), split(id.substr(in + 4), '.'));
    } catch (const InputError&) {
      return std::nullopt;
    }
  }
  const Strings parts = split(id, '.');
  if (parts[0] == "cast") return parse_cast(parts);
  if (parts[0] == "same") return parse_comparison(id);
  if (const auto function = parse_function(find_swept_function(parts[0]), std::span(parts).subspan(1)))
    return function;
  for (const MinMaxRule& rule : all_minmax_rules()) {
    if (describe(rule) == id) return rule;
  }
  return std::nullopt;
}

Specification parse_id(std::string_view id) {
  if (const std::optional<Specification> parsed = try_parse_id(id)) return *parsed;
  throw InputError(
      "unknown id '{}'.{} An id is a function and a format, such as exp.f32 or fmin.f16, or a cast between "
      "two formats, such as cast.f32.bf16. It may end in a rounding mode (.rz, .ru, .rd or .rna), and then "
      ".sat. 'lastbit list' shows the built-in ones.",
      id, did_you_mean(with_usual_names(id), all_ids()));
}

Specification parse_reference(std::string_view as, std::string_view type) {
  as = trim(as);
  const std::string format = type.empty() ? "f32" : with_usual_names(type);
  const bool is_one_word =
      std::ranges::all_of(as, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; });
  if (is_one_word && !type.empty() && !contains(as, ".") && as.size() > 1)
    return parse_id(fmt::format("{}.{}", as, format));
  if ((is_one_word && as.size() != 1) || try_parse_id(as)) {
    const Specification named = parse_id(as);
    if (!type.empty() && input_format(named).name != format)
      throw InputError("{} takes {}, but --type says {}; leave --type out", as, input_format(named).name,
                       type);
    return named;
  }
  std::string text(as);
  std::ranges::replace_if(text, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  if (const auto rule = parse_function(&function_defined_by(text), split(format, '.'))) return *rule;
  throw InputError(
      "--type takes f64, f32, f16, bf16 or an fp8 format such as e4m3fn for an expression, not '{}'", type);
}

std::string id_of(const Specification& specification) {
  return std::visit([](const auto& rule) { return describe(rule); }, specification);
}

const Format& input_format(const Specification& specification) {
  if (const auto* cast = std::get_if<CastRule>(&specification)) return *cast->from;
  if (const auto* same = std::get_if<ComparisonRule>(&specification)) return *same->in;
  const auto* function = std::get_if<FunctionRule>(&specification);
  return function != nullptr ? *function->format : *std::get<MinMaxRule>(specification).format;
}

const Format& output_format(const Specification& specification) {
  if (const auto* same = std::get_if<ComparisonRule>(&specification)) return *same->out;
  const auto* cast = std::get_if<CastRule>(&specification);
  return cast != nullptr ? *cast->to : input_format(specification);
}

int operand_count(const Specification& specification) {
  if (const auto* function = std::get_if<FunctionRule>(&specification)) return function->function->arity;
  if (const auto* same = std::get_if<ComparisonRule>(&specification)) return same->operands;
  return std::holds_alternative<CastRule>(specification) ? 1 : 2;
}

std::string with_usual_names(std::string_view id) {
  static constexpr std::array<std::array<std::string_view, 2>, 18> other_names{{
      {"fp64", "f64"},
      {"double", "f64"},
      {"float64", "f64"},
      {"fp32", "f32"},
      {"float", "f32"},
      {"float32", "f32"},
      {"fp16", "f16"},
      {"half", "f16"},
      {"float16", "f16"},
      {"bfloat16", "bf16"},
      {"e4m3", "e4m3fn"},
      {"fp8", "e4m3fn"},
      {"fp4", "e2m1"},
      {"int", "i32"},
      {"int32", "i32"},
      {"int64", "i64"},
      {"satfinite", "sat"},
      {"rne", "rn"},
  }};
  std::string lower(id);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  Strings parts = split(lower, '.');
  for (std::string& part : parts) {
    for (const auto& [other, usual] : other_names) {
      if (part == other) part = usual;
    }
  }
  return join(parts, ".");
}

}  // namespace lastbit
