#include "listings/x86/operands.h"

#include <fmt/core.h>

#include <unordered_map>

#include "listings/dataflow.h"

namespace lastbit::x86 {
namespace {

std::unordered_map<std::string, Operand> all_registers() {
  std::unordered_map<std::string, Operand> all;
  const Strings words = split_words("ax cx dx bx sp bp si di");
  for (unsigned i = 0; i < 8; ++i) {
    const std::string stem = i < 4 ? words[i].substr(0, 1) : words[i];
    all.insert({{"r" + words[i], general(i)},
                {"e" + words[i], general(i, 4)},
                {words[i], general(i, 2)},
                {stem + "l", general(i, 1)},
                {fmt::format("k{}", i), slot(48 + i, 8)},
                {fmt::format("st({})", i), x87(i)}});
    if (i < 4) all[stem + "h"] = general(i).part(1, 1);
    for (const auto& [suffix, size] : {std::pair{"", 8U}, {"d", 4U}, {"w", 2U}, {"b", 1U}})
      all[fmt::format("r{}{}", 8 + i, suffix)] = general(8 + i, size);
  }
  for (unsigned i = 0; i < 32; ++i) {
    for (const auto& [letter, size] : {std::pair{'x', 16U}, {'y', 32U}, {'z', 64U}})
      all[fmt::format("{}mm{}", letter, i)] = vector(i, size);
  }
  all["st"] = x87(0);
  return all;
}

std::uint32_t size_named(const std::string& word) {
  static const std::map<std::string, std::uint32_t> sizes{{"byte", 1},     {"word", 2},    {"dword", 4},
                                                          {"qword", 8},    {"tbyte", 10},  {"xmmword", 16},
                                                          {"ymmword", 32}, {"zmmword", 64}};
  const auto found = sizes.find(word);
  return found == sizes.end() ? 8 : found->second;
}

bool is_integer(const std::string& text) {
  return !text.empty() && text.find_first_not_of("-0123456789") == std::string::npos;
}

std::int64_t integer_in(const std::string& text) {
  return static_cast<std::int64_t>(std::strtoull(text.c_str(), nullptr, 10));
}

bool is_plain(const Relocation& relocation) {
  return is_relative(relocation) || relocation.type == R_X86_64_64 || relocation.type == R_X86_64_32 ||
         relocation.type == R_X86_64_32S;
}

}  // namespace

std::optional<Operand> register_named(const std::string& name) {
  static const std::unordered_map<std::string, Operand> registers = all_registers();
  const auto found = registers.find(name);
  return found == registers.end() ? std::nullopt : std::optional(found->second);
}

bool is_relative(const Relocation& relocation) {
  return relocation.type == R_X86_64_PC32 || relocation.type == R_X86_64_PLT32;
}

bool goes_through_got(const Relocation& relocation) {
  return relocation.type == R_X86_64_GOTPCREL || relocation.type == R_X86_64_GOTPCRELX ||
         relocation.type == R_X86_64_REX_GOTPCRELX;
}

Access::Access(Function& function, const Statement& statement)
    : code(function.code),
      widest(function.widest),
      prefixes(statement.prefixes),
      name(statement.mnemonic),
      is_vex(name.starts_with('v')),
      function_(function),
      statement_(statement) {
  if (is_vex) name.erase(0, 1);
  for (const std::string& text : split_operands(statement.operands)) {
    if (text.starts_with('{')) {
      rounding = text;
    } else {
      arguments_.push_back(parse(text));
    }
  }
}

Argument Access::parse(std::string text) {
  Argument argument;
  const Strings pieces = split(text, '{');
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    if (pieces[i].starts_with('k')) mask = register_named(pieces[i].substr(0, 2));
    if (pieces[i].starts_with("1to"))
      argument.copies = std::clamp(leading_number(pieces[i].substr(3)), 1L, 32L);
    zeroes_ = zeroes_ || pieces[i].starts_with('z');
  }
  text = trim(pieces.front());
  if (contains(text, "[")) {
    argument.kind = Argument::Kind::memory;
    argument.size = size_named(text.substr(0, text.find(' '))) * argument.copies;
    parse_address(text, argument);
  } else if (const std::optional<Operand> place = register_named(text)) {
    argument.kind = place->value < vector(0, 0).value ? Argument::Kind::general : Argument::Kind::vector;
    if (place->value >= vector(32, 0).value) argument.kind = Argument::Kind::other_register;
    argument.place = *place;
    argument.size = place->size;
  } else {
    argument.size = 8;
    argument.number = integer_in(text);
    is_understood = is_understood && is_integer(text);
  }
  return argument;
}

// "qword ptr fs:[rdi + 4*rax - 16]"
void Access::parse_address(const std::string& text, Argument& argument) {
  if (contains(text, "fs:") || contains(text, "gs:"))
    argument.terms.push_back({flow::named(contains(text, "fs:") ? "fs" : "gs", 8)});
  const std::string inside = split(text.substr(text.find('[') + 1), ']').front();
  for (const std::string& term : split(replaced(replaced(inside, " ", ""), "-", "+-"), '+')) {
    const Strings factors = split(term, '*');
    if (const std::optional<Operand> place = register_named(factors.back())) {
      argument.terms.push_back({*place, factors.size() == 2 ? integer_in(factors[0]) : 1});
    } else if (term == "rip") {
      argument.is_relative = true;
    } else if (is_integer(term)) {
      argument.number = integer_in(term);
    } else {
      is_understood = is_understood && (term.empty() || factors.back() == "riz");
    }
  }
}

bool Access::are_one_register(std::size_t a, std::size_t b) const {
  return (*this)[a].place.kind == Operand::Kind::bytes && (*this)[a].place == (*this)[b].place;
}

// An immediate is the last field of an instruction, and a displacement comes before it.
const Relocation* Access::relocation_for(std::size_t index, std::int64_t& bias) const {
  const auto& all = function_.module.image->relocations;
  for (auto own = all.lower_bound(statement_.address); own != all.end() && own->first < statement_.end;
       ++own) {
    const auto left = static_cast<std::int64_t>(statement_.end - own->first);
    const bool is_last_field = left == (own->second.type == R_X86_64_64 ? 8 : 4);
    const bool has_memory = std::ranges::count(arguments_, Argument::Kind::memory, &Argument::kind) != 0;
    const bool in_immediate =
        !has_memory || (is_last_field && arguments_.back().is(Argument::Kind::immediate));
    if (in_immediate != (*this)[index].is(Argument::Kind::immediate)) continue;
    bias = (*this)[index].is_relative ? left : 0;
    return &own->second;
  }
  return nullptr;
}

// The address in this file that an immediate or a displacement stands for.
std::optional<std::uint64_t> Access::fixed_address(std::size_t index) const {
  const Argument& argument = (*this)[index];
  const ElfImage& image = *function_.module.image;
  std::int64_t bias = 0;
  if (const Relocation* relocation = relocation_for(index, bias)) {
    if (!relocation->address || !is_plain(*relocation)) return std::nullopt;
    return *relocation->address + relocation->addend + bias;
  }
  if (argument.is_relative) return statement_.end + argument.number;
  const bool is_address =
      image.elf().header().e_type == ET_EXEC && image.section_at(argument.number) != nullptr;
  return is_address ? std::optional<std::uint64_t>(argument.number) : std::nullopt;
}

bool Access::has_symbol(std::size_t index) const {
  std::int64_t bias = 0;
  return relocation_for(index, bias) != nullptr || fixed_address(index);
}

Operand Access::displacement(std::size_t index) {
  ElfImage& image = *function_.module.image;
  const std::optional<std::uint64_t> address = fixed_address(index);
  if (address && function_.tables.contains(*address))
    return flow::named(fmt::format("jump table {}", function_.tables[*address]), 8);
  std::int64_t bias = 0;
  const Relocation* relocation = relocation_for(index, bias);
  if (!address && relocation == nullptr) return flow::number((*this)[index].number, 8);
  Relocation moved = relocation == nullptr ? Relocation{.address = address} : *relocation;
  moved.addend += bias;
  // An address that is only compared may be the end of one table, and so the start of the next.
  const std::int64_t is_end = name == "cmp" && (*this)[index].is(Argument::Kind::immediate) ? 1 : 0;
  moved.addend -= is_end;
  const auto [target, offset] = image.target(code.program(), moved);
  Operand place = code.sum({{target}, {flow::number(offset + is_end, 8)}}, 8);
  // table[i - 1] can put the address of one table inside the one before it.
  const bool may_be_biased = address && offset > 0 && (!(*this)[index].terms.empty() || name == "lea");
  if (const std::optional<Operand> next =
          may_be_biased ? image.object_after(code.program(), *address) : std::nullopt)
    place = code.computed({"near"}, {place, next->used(Operand::Use::doubtful)}, 8);
  if (relocation == nullptr || is_plain(moved)) return place;
  return code.computed({fmt::format("relocation {}", moved.type)}, {place}, 8);
}

Operand Access::address(std::size_t index) {
  std::vector<flow::Term> terms = (*this)[index].terms;
  if (std::ranges::any_of(terms, [](const flow::Term& term) { return term.value.size != 8; })) {
    // Indices in a vector, or an address of 32 bits.
    Operands inputs{displacement(index)};
    for (const flow::Term& term : terms)
      inputs.insert(inputs.end(), {term.value, flow::number(term.factor, 1)});
    return code.computed({"address"}, inputs, 8);
  }
  terms.push_back({displacement(index)});
  return code.sum(terms, 8);
}

Operand Access::read(std::size_t index, std::uint32_t size) {
  const Argument& argument = (*this)[index];
  if (size == 0) size = argument.size;
  if (argument.is(Argument::Kind::immediate)) return displacement(index).part(0, size);
  if (!argument.is(Argument::Kind::memory)) return argument.place.part(0, size);
  ElfImage& image = *function_.module.image;
  std::int64_t bias = 0;
  if (const Relocation* slot = relocation_for(index, bias); slot != nullptr && goes_through_got(*slot))
    return code.joined({image.target(code.program(), Relocation{0, slot->symbol, slot->address}).first})
        .part(0, size);
  const std::uint32_t bytes = argument.copies == 1 ? size : argument.size / argument.copies;
  const std::optional<std::uint64_t> fixed = argument.terms.empty() ? fixed_address(index) : std::nullopt;
  const Operands constant = fixed ? image.constant(code.program(), *fixed, bytes) : Operands{};
  const Operand value =
      constant.empty() ? code.load(flow::global_memory, address(index), bytes) : code.joined(constant);
  return argument.copies == 1 ? value : code.joined(Operands(argument.copies, value)).part(0, size);
}

Operands Access::read_from(std::size_t first) {
  Operands all;
  for (std::size_t i = first; i < count(); ++i) all.push_back(read(i));
  return all;
}

Operand Access::widened(Operand value, std::uint32_t size) {
  return size <= value.size ? value.part(0, size) : code.joined({value, flow::number(0, size - value.size)});
}

void Access::write_general(unsigned index, Operand value) {
  const std::uint32_t size = value.size == 4 ? 8 : value.size;
  code.copy({widened(value, size)}, {general(index, size)});
}

void Access::write(std::size_t index, Operand value) {
  const Argument& to = (*this)[index];
  if (to.is(Argument::Kind::memory)) {
    if (mask) {
      code.effect({"masked store of " + name}, {address(index), value, *mask});
    } else {
      code.store(flow::global_memory, address(index), value);
    }
    return;
  }
  if (mask) {
    // A scalar operation masks only its lowest element.
    const bool is_scalar = name.ends_with("ss") || name.ends_with("sd") || name.ends_with("sh");
    const std::uint32_t size = is_scalar && !contains(name, "broadcast") && !name.starts_with('p')
                                   ? (name.ends_with("sd") ? 8 : 4)
                                   : value.size;
    Operands inputs{value.part(0, size), *mask};
    if (!zeroes_ && to.is(Argument::Kind::vector)) inputs.push_back(to.place.part(0, size));
    value = code.joined({value});
    code.compute({"mask of " + name}, inputs, {value.part(0, size)});
  }
  std::uint32_t size = value.size;
  if (to.is(Argument::Kind::general)) size = to.size == 4 ? 8 : to.size;
  if (to.is(Argument::Kind::vector)) size = is_vex ? std::max(widest, to.size) : to.size;
  if (to.is(Argument::Kind::other_register)) size = to.size;
  code.copy({widened(value, size)}, {to.place.part(0, size)});
}

void Access::set_flags(const std::string& how, const Operands& inputs) {
  code.compute({"flags of " + how}, inputs, {carry_flag, other_flags});
}

std::optional<std::pair<Operand, bool>> condition_named(flow::Code& code, const std::string& name) {
  static const std::vector<std::pair<std::string, std::string>> opposites{
      {"o", "no"}, {"b", "ae"}, {"e", "ne"}, {"be", "a"}, {"s", "ns"}, {"p", "np"}, {"l", "ge"}, {"le", "g"}};
  for (const auto& [plain, negated] : opposites) {
    if (name != plain && name != negated) continue;
    Operands flags{plain == "b" ? carry_flag : other_flags};
    if (plain == "be") flags.push_back(carry_flag);
    return std::pair{code.computed({"condition " + plain}, flags, 4), name == negated};
  }
  return std::nullopt;
}

}  // namespace lastbit::x86
