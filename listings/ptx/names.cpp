#include "listings/ptx/names.h"

#include <fmt/core.h>

#include <stdexcept>

namespace lastbit::ptx {

flow::Operand Names::allocate(std::uint32_t size) {
  constexpr std::uint64_t most_bytes = 1U << 24U;
  if (next_byte_ + size > most_bytes) throw std::out_of_range("too many registers");
  return flow::bytes_at(std::exchange(next_byte_, next_byte_ + ((std::uint64_t{size} + 3) / 4 * 4)), size);
}

void Names::declare(const Declaration& declared) {
  if (declared.count != 0) {
    scopes_.back().numbered[declared.name] = declared;
  } else if (declared.space == ".reg" || declared.space == ".param") {
    bind(declared.name, allocate(declared.size));
  } else {
    bind(declared.name, flow::named(fmt::format("{} {}", declared.space, variables_[declared.space]++), 8));
  }
}

void Names::open_scope(const std::vector<Statement>& body, std::size_t first) {
  Scope& scope = scopes_.emplace_back();
  int depth = 0;
  for (std::size_t i = first; i < body.size() && depth >= 0; ++i) {
    const std::string& text = body[i].text;
    depth += static_cast<int>(text == "{") - static_cast<int>(text == "}");
    if (depth == 0 && text.ends_with(':'))
      scope.labels[std::string(trim(text.substr(0, text.size() - 1)))] = i + 1;
  }
}

void Names::close_scope() {
  if (scopes_.size() > 1) scopes_.pop_back();
}

flow::Label Names::label_named(const std::string& name) const {
  for (std::size_t i = scopes_.size(); i-- > 0;) {
    if (scopes_[i].labels.contains(name)) return scopes_[i].labels.at(name);
  }
  return 0;
}

std::optional<flow::Operand> Names::find(const std::string& name) {
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (std::size_t i = scopes_.size(); i-- > 0;) {
    Scope& scope = scopes_[i];
    if (const auto known = scope.names.find(name); known != scope.names.end()) return known->second;
    if (stem != name && scope.numbered.contains(stem))
      return scope.names[name] = allocate(scope.numbered[stem].size);
  }
  return std::nullopt;
}

}  // namespace lastbit::ptx
