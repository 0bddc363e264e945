// What a function of whole rows should compute: a sum, a dot product, or a quantized block.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "semantics/format.h"

namespace lastbit {

struct BlockFormat {
  std::string_view name;
  const Format* element;
  const Format* scale;
  unsigned length;

  [[nodiscard]] bool is_mx() const { return scale == &formats::e8m0; }
};

inline constexpr auto block_formats =
    std::to_array<BlockFormat>({{"mxfp8", &formats::e4m3fn, &formats::e8m0, 32},
                                {"mxfp8_e5m2", &formats::e5m2, &formats::e8m0, 32},
                                {"mxfp6_e2m3", &formats::e2m3, &formats::e8m0, 32},
                                {"mxfp6_e3m2", &formats::e3m2, &formats::e8m0, 32},
                                {"mxfp4", &formats::e2m1, &formats::e8m0, 32},
                                {"nvfp4", &formats::e2m1, &formats::e4m3fn, 16},
                                {"fp8_128", &formats::e4m3fn, &formats::f32, 128}});

// Of an MX scale. The first is OCP's.
inline constexpr auto scale_rule_names = std::to_array<std::string_view>({"floor", "ceil", "rceil", "even"});

struct RowRule {
  enum class Kind : std::uint8_t { sum, dot, matmul, mma, quantize };
  Kind kind = Kind::sum;
  const Format* in = &formats::f32;
  const Format* out = &formats::f32;  // Of a quantizer, its elements'.
  std::uint32_t length = 1024;
  unsigned block_index = 0;
  unsigned scale_rule = 0;
  bool is_packed = false;  // Two codes of 4 bits share a byte, with the first in its low half.

  [[nodiscard]] bool has_products() const { return kind != Kind::sum && kind != Kind::quantize; }
  [[nodiscard]] const BlockFormat& block() const { return block_formats.at(block_index); }
  [[nodiscard]] std::string kind_name() const;
  [[nodiscard]] std::string id() const;
};
LASTBIT_SENDABLE(RowRule, kind, in, out, length, block_index, scale_rule, is_packed)

// Nothing unless the text opens with one of the kinds and a dot. Throws InputError if the rest is wrong.
std::optional<RowRule> parse_row_rule(const std::string& id);

// Of a block whose largest magnitude is that finite number, by MPFR.
Value right_scale(const RowRule& rule, Value largest);
// The code of an element under a scale, by MPFR.
Value right_code(const RowRule& rule, Value element, Value scale);

}  // namespace lastbit
