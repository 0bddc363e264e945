#include "listings/sass/operands.h"

#include <algorithm>
#include <cctype>

#include "listings/dataflow.h"

namespace lastbit::sass {
namespace {

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

std::string_view without_signs(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of("-+|~!"), text.size()));
}

bool is_zero_register(std::string_view text) { return text.starts_with("RZ") || text.starts_with("URZ"); }

bool is_float_immediate(std::string_view text) {
  text = without_signs(text);
  return (starts_with_digit(text) && !text.starts_with("0x")) || text == "INF" || text.ends_with("NAN");
}

// "g" from "32@lo((g + 0x8))" or "`(g)".
std::string symbol_in(const std::string& text) {
  const std::size_t start = text.find_first_not_of('(', text.find('('));
  return start == std::string::npos ? "" : text.substr(start, text.find_first_of(" )", start) - start);
}

}  // namespace

std::optional<unsigned> register_index(std::string_view text) {
  const bool is_uniform = text.starts_with('U');
  text.remove_prefix(is_uniform ? 1 : 0);
  if (!text.starts_with('R') || !starts_with_digit(text.substr(1))) return std::nullopt;
  return (is_uniform ? 256 : 0) + (leading_number(std::string(text.substr(1))) % 256);
}

bool is_predicate_operand(std::string_view text) {
  text = without_signs(text);
  text.remove_prefix(text.starts_with('U') ? 1 : 0);
  return text.size() == 2 && text[0] == 'P' && (text[1] == 'T' || starts_with_digit(text.substr(1)));
}

Access::Access(flow::Code& steps, std::string_view text, std::optional<std::uint32_t> immediate,
               std::function<Operand(const std::string&)> symbols)
    : code(steps), immediate_(immediate), symbols_(std::move(symbols)) {
  if (const std::size_t note = text.find("(*\""); note != std::string_view::npos) {
    const Strings words = split(split(text.substr(note), '"').at(1), ' ');
    if (words.front() == "BRANCH_TARGETS") branch_targets = split(words.back(), ',');
    text = trim(text.substr(0, note));
  }
  if (text.starts_with('@')) {
    guard = text.substr(1, text.find(' ') - 1);
    text = trim(text.substr(guard.size() + 1));
  }
  mnemonic = text.substr(0, text.find(' '));
  modifiers = split(mnemonic, '.');
  opcode = replaced(replaced(modifiers.front(), "_32I", ""), "32I", "");
  modifiers.erase(modifiers.begin());
  operands = split_operands(replaced(std::string(text.substr(mnemonic.size())), ".reuse", ""));
}

bool Access::is_register(std::size_t index) const {
  return index < operands.size() && (register_index(operands[index]) || is_zero_register(operands[index]));
}

bool Access::is_address(std::size_t index) const {
  return operands.at(index).starts_with('[') || operands[index].starts_with("desc[");
}

std::optional<std::int64_t> Access::integer(std::size_t index) const {
  const std::string_view bare = without_signs(operands.at(index));
  if (is_zero_register(bare) && !operands[index].starts_with('~')) return 0;
  return bare.starts_with("0x") ? std::optional(std::strtoll(operands[index].c_str(), nullptr, 0))
                                : std::nullopt;
}

std::pair<Operand, bool> Access::predicate(std::string_view text) {
  const bool is_negated = text.starts_with('!');
  if (text.empty() || text.ends_with('T')) return {flow::number(is_negated ? 0 : 1, 4), false};
  return {predicate_at((text.back() - '0') & 7, contains(text, "U")), is_negated};
}

// "R2.64+0x10", "R0.X4+UR4+-0x8"
Operand Access::offset_sum(const std::string& inside, bool is_wide) {
  const std::uint32_t size = is_wide ? 8 : 4;
  std::vector<flow::Term> terms;
  for (const std::string& term :
       contains(inside, "(") ? split(replaced(inside, " + ", " "), '+') : split(inside, '+')) {
    if (const std::optional<unsigned> index = register_index(term)) {
      const bool is_narrow = !is_wide || contains(term, ".U32");
      const Operand value = register_at(*index, is_narrow ? 1 : 2);
      terms.push_back({value.size == size ? value : code.joined({value, flow::number(0, 4)}),
                       contains(term, ".X") ? leading_number(term.substr(term.find(".X") + 2)) : 1});
    } else if (without_signs(term).starts_with("0x")) {
      terms.push_back({flow::number(leading_number(term, 0), size)});
    } else if (!is_zero_register(term)) {
      terms.push_back({plain(term, size / 4)});
    }
  }
  return code.sum(terms, size);
}

// A descriptor before it only steers the cache.
Operand Access::address(std::size_t index, bool is_wide) {
  const std::string& text = operands.at(index);
  const std::size_t open = text.rfind('[') + 1;
  return offset_sum(text.substr(open, text.rfind(']') - open), is_wide || contains(text, ".64"));
}

// "c[0x3][R8+0x4]"
Operand Access::constant(const std::string& text, std::uint32_t size) {
  const std::size_t open = text.rfind('[') + 1;
  const Operand offset = offset_sum(text.substr(open, text.rfind(']') - open), false);
  if (contains(text, "(")) return code.computed({"constant"}, {offset}, size);
  Operands words;
  for (std::uint32_t at = 0; at < size; at += 4) {
    const Operand own = code.sum({{offset}, {flow::number(at, 4)}}, 4);
    words.push_back(code.lookup(leading_number(text.substr(2), 0), own, std::min(size, 4U)));
  }
  return code.joined(words);
}

Operand Access::plain(const std::string& text, unsigned words) {
  if (is_zero_register(text) || text == "SRZ") return flow::number(0, 4 * words);
  if (const std::optional<unsigned> index = register_index(text)) return register_at(*index, words);
  if (text.starts_with("c[")) {
    const bool is_narrow = opcode == "LDC" && (has("U8") || has("S8") || has("U16") || has("S16"));
    return constant(text, is_narrow ? (contains(mnemonic, "8") ? 1 : 2) : 4 * words);
  }
  if (contains(text, ".L_")) return flow::named("a place in the code", 4 * words);
  if (contains(text, "(")) {
    const std::string name = symbol_in(text);
    return code.computed({replaced(text, name, "")}, {symbols_(name)}, 4 * words);
  }
  if (const std::size_t open = text.find("[U"); open != std::string::npos) {
    // A descriptor of a matrix, or a place in tensor memory.
    const unsigned index = register_index(text.substr(open + 1)).value_or(0);
    const std::size_t rest = text.find_first_of("+]", open);
    return code.computed({text.substr(0, open) + text.substr(std::min(rest, text.size()))},
                         {register_at(index, text.starts_with("gdesc") ? 4 : 2)}, 4 * words);
  }
  if (contains(text, "[")) code.gap("the operand " + text + ", which lastbit does not know");
  return flow::named(text, 4 * words);
}

Operand Access::read(std::size_t index, unsigned words) {
  const std::string& text = operands.at(index);
  if (is_predicate_operand(text)) {
    const auto [value, is_negated] = predicate(text);
    return is_negated ? code.computed({"not"}, {value}, 4) : value;
  }
  if (without_signs(text).starts_with("0x")) {
    const std::uint64_t bits = std::strtoull(text.c_str(), nullptr, 0);
    return flow::number(bits, 4 * words);
  }
  if (has_float_immediates && is_float_immediate(text)) {
    // The text leaves out the payload of a NaN. Of an f64, only the high half is encoded.
    if (immediate_) return flow::number(std::uint64_t{*immediate_} << (words == 2 ? 32U : 0U), 4 * words);
    if (text.ends_with("NAN")) code.gap("a NaN whose bits are not known without the cubin");
    return flow::named(text, 4 * words);
  }
  const std::string bare = replaced(std::string(without_signs(text)), "|", "");
  Operand value = plain(bare, words);
  // R0.H0_H0, R0.B1 and R0.F32x2.HI_LO pick parts.
  const std::size_t suffix = bare.find('.', bare.rfind(']') + 1);
  if (suffix != std::string::npos && value.kind != Operand::Kind::named && !contains(bare, "("))
    value = code.computed({bare.substr(suffix)}, {value}, value.size);
  const std::string type = opcode.substr(0, 1);
  if (contains(text, "|")) value = code.computed({"abs " + type, true}, {value}, value.size);
  if (text.starts_with('-'))
    value = code.computed({"neg " + type, has_float_immediates, flow::Meaning::negate}, {value}, value.size);
  return text.starts_with('~') ? code.computed({"complement"}, {value}, value.size) : value;
}

flow::Term Access::term(std::size_t index, std::int64_t factor) {
  const std::string& text = operands.at(index);
  if (!text.starts_with('-') || integer(index) || contains(text, "|")) {
    return {integer(index) ? flow::number(*integer(index), 4) : read(index), factor};
  }
  return {plain(text.substr(1), 1), -factor};
}

Operand Access::output(std::size_t index, unsigned words) const {
  const std::string& text = operands.at(index);
  if (is_predicate_operand(text)) return predicate(text).first;
  const std::optional<unsigned> own = register_index(text);
  return own ? register_at(*own, words) : flow::undefined(4 * words);
}

}  // namespace lastbit::sass
