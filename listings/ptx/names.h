// What the names in a PTX function stand for, block by block.
#pragma once

#include <map>
#include <optional>

#include "listings/ptx/module.h"

namespace lastbit::ptx {

inline constexpr flow::Operand carry = flow::bytes_at(flow::first_register, 4);

// Throws std::out_of_range where a function has too many registers.
class Names {
 public:
  // The block starts at that statement. A label is known throughout its block.
  void open_scope(const std::vector<Statement>& body, std::size_t first);
  void close_scope();
  void declare(const Declaration& declared);
  void bind(const std::string& name, flow::Operand value) { scopes_.back().names[name] = value; }

  std::optional<flow::Operand> find(const std::string& name);
  // The index of the statement after it; 0, which no label has, if there is none such.
  [[nodiscard]] flow::Label label_named(const std::string& name) const;

 private:
  struct Scope {
    std::map<std::string, flow::Operand> names;
    std::map<std::string, Declaration> numbered;
    std::map<std::string, flow::Label> labels;
  };

  flow::Operand allocate(std::uint32_t size);

  std::vector<Scope> scopes_{1};
  std::map<std::string, unsigned> variables_;  // How many each space has.
  std::uint64_t next_byte_ = carry.value + carry.size;
};

}  // namespace lastbit::ptx
