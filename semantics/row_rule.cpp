#include "semantics/row_rule.h"

#include <algorithm>

#include "semantics/operations.h"
#include "semantics/reference.h"
#include "semantics/specification.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

constexpr auto row_kinds = std::to_array<std::string_view>({"sum", "dot", "matmul", "mma", "quantize"});

Real odd_quotient(const Real& a, const Real& b) {
  Real quotient(128);
  make_odd(quotient, mpfr_div(quotient.get(), a.get(), b.get(), MPFR_RNDZ));
  return quotient;
}

void read_quantizer(RowRule& rule, const std::string& id, const Strings& parts) {
  const auto* block = std::ranges::find(block_formats, parts.size() > 2 ? parts[2] : "", &BlockFormat::name);
  const auto* scale = std::ranges::find(scale_rule_names, parts.size() > 3 ? parts[3] : "floor");
  if (parts.size() > 4 || rule.in == nullptr || !contains(Strings{"f32", "f16", "bf16"}, rule.in->name) ||
      block == block_formats.end() || scale == scale_rule_names.end() ||
      (parts.size() > 3 && !block->is_mx()))
    throw InputError(
        "'{}' is not quantize.IN.BLOCK[.RULE]. IN is f32, f16 or bf16; BLOCK is mxfp8, mxfp8_e5m2, "
        "mxfp6_e2m3, "
        "mxfp6_e3m2, mxfp4, nvfp4 or fp8_128; and an MX block's RULE is floor, ceil, rceil or even",
        id);
  rule.out = block->element;
  rule.length = block->length;
  rule.block_index = block - block_formats.begin();
  rule.scale_rule = scale - scale_rule_names.begin();
}

}  // namespace

std::string RowRule::kind_name() const { return std::string(row_kinds.at(static_cast<unsigned>(kind))); }

std::string RowRule::id() const {
  if (kind == Kind::sum) return fmt::format("sum.{}", in->name);
  if (kind != Kind::quantize) return fmt::format("{}.{}.{}", kind_name(), in->name, out->name);
  return fmt::format("quantize.{}.{}{}{}", in->name, block().name, scale_rule == 0 ? "" : ".",
                     scale_rule == 0 ? "" : scale_rule_names.at(scale_rule));
}

std::optional<RowRule> parse_row_rule(const std::string& id) {
  const Strings parts = split(id, '.');
  const auto* kind = std::ranges::find(row_kinds, parts.front());
  if (kind == row_kinds.end()) return std::nullopt;
  const auto format_at = [&](std::size_t i) {
    return i < parts.size() ? find_format(with_usual_names(parts[i])) : nullptr;
  };
  RowRule rule{static_cast<RowRule::Kind>(kind - row_kinds.begin()), format_at(1),
               format_at(parts.size() > 2 ? 2 : 1)};
  if (rule.kind == RowRule::Kind::quantize) return read_quantizer(rule, id, parts), rule;
  const auto is_float = [](const Format* format, int least_width) {
    return format != nullptr && !format->is_integer() && format->has_zero() && format->width() >= least_width;
  };
  if (parts.size() > (rule.has_products() ? 3 : 2) || !is_float(rule.in, 8) || !is_float(rule.out, 16) ||
      rule.out->padding != 0)
    throw InputError("'{}' is not {}, where {} is f16, bf16, f32 or f64{}", id,
                     rule.has_products() ? parts[0] + ".IN.OUT" : "sum.F", rule.has_products() ? "OUT" : "F",
                     rule.has_products() ? ", and IN may be tf32 or an fp8 format too" : "");
  return rule;
}

Value right_scale(const RowRule& rule, Value largest_element) {
  const BlockFormat& block = rule.block();
  Real size = decode(largest_element);
  mpfr_abs(size.get(), size.get(), MPFR_RNDN);
  const Real ratio = odd_quotient(size, decode(largest(*block.element)));
  if (!block.is_mx()) return round_to(*block.scale, ratio, Rounding::nearest_even, Overflow::saturate).value;
  if (largest_element.is_zero()) return {block.scale, 0};
  const std::string_view name = scale_rule_names.at(rule.scale_rule);
  if (name == "rceil") size = ratio;
  mpfr_prec_round(size.get(), name == "even" ? block.element->precision() : 1,
                  name == "even" ? MPFR_RNDN : (name == "floor" ? MPFR_RNDZ : MPFR_RNDU));
  const long exponent = mpfr_get_exp(size.get()) - 1 - (name == "rceil" ? 0 : block.element->emax());
  return {block.scale, static_cast<std::uint64_t>(std::clamp(exponent + 127, 0L, 254L))};
}

Value right_code(const RowRule& rule, Value element, Value scale) {
  return round_to(*rule.out, odd_quotient(decode(element), decode(scale)), Rounding::nearest_even,
                  Overflow::saturate)
      .value;
}

}  // namespace lastbit
