// A witness, bit by bit.
#include <fmt/core.h>

#include <charconv>

#include "reports/html/sections.h"

namespace lastbit::html {
namespace {

// Bits that are set in `changed` are marked.
Markup bits_of(Value value, std::uint64_t changed) {
  const Format& format = *value.format;
  Markup all;
  int position = format.width();
  for (const auto& [name, count] : {std::pair{"sign", format.is_signed ? 1 : 0},
                                    {"exponent", format.exponent_bits},
                                    {format.is_integer() ? "integer" : "fraction", format.fraction_bits},
                                    {"padding", format.padding}}) {
    Markup digits;
    for (int i = 0; i < count; ++i) {
      const char* digit = (value.bits >> --position & 1U) != 0 ? "1" : "0";
      digits += (changed >> position & 1U) != 0 ? element("mark", digit) : digit;
    }
    if (count > 0) all += element("span", {{"class", name}, {"title", name}}, digits);
  }
  return all;
}

Markup number_row(const std::string& name, Value value, std::uint64_t changed) {
  return element("tr", element("th", name) + with_class("td", "aside", std::string(value.format->name)) +
                           with_class("td", "bits", bits_of(value, changed)) +
                           element("td", bits_text(value)) + element("td", number_text(value)));
}

}  // namespace

std::optional<Value> value_in(const Format* format, const std::string& text) {
  Value value{format};
  if (format == nullptr || !text.starts_with("0x")) return std::nullopt;
  std::from_chars(text.data() + 2, text.data() + text.size(), value.bits, 16);
  return value.bits <= format->mask() && bits_text(value) == text ? std::optional(value) : std::nullopt;
}

Markup witness_table(const Result& result, const Witness& witness) {
  const Format* out = format_of_outputs(result);
  const std::optional<Value> got = value_in(out, witness.got);
  const std::optional<Value> expected = value_in(out, witness.expected);
  Markup rows;
  for (std::size_t i = 0; i < witness.inputs.size(); ++i) {
    if (const std::optional<Value> input = value_in(format_of_inputs(result), witness.inputs[i]);
        input && !result.runs)
      rows += number_row(witness.inputs.size() == 1 ? "input" : fmt::format("input {}", i + 1), *input, 0);
  }
  // Where the inputs are places, not numbers, only the sentence says what the two values are.
  const bool needs_text = rows.empty() || !got || !expected || contains(witness.text, ";");
  const std::uint64_t changed = got && expected ? got->bits ^ expected->bits : 0;
  if (got) rows += number_row("got", *got, changed);
  if (expected) rows += number_row(result.distinct > 1U ? "and" : "expected", *expected, changed);
  Markup text = needs_text ? with_class("p", "said", witness.text) : Markup();
  if (rows.empty()) return text;
  const Markup key = with_class("span", "sign", "sign") + with_class("span", "exponent", "exponent") +
                     with_class("span", "fraction", "fraction") + element("mark", "differs");
  return text + with_class("div", "scroll",
                           with_class("table", "witness", with_class("caption", "bits", key) + rows));
}

}  // namespace lastbit::html
