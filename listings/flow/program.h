// The functions and data of one file, each turned into a graph when it is first needed.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "listings/flow/graph.h"

namespace lastbit::flow {

using DefinitionId = std::uint32_t;

struct Definition {
  enum class Kind : std::uint8_t { code, data, external };
  Kind kind = Kind::code;
  std::string name;
  int variable = -1;  // Its index in Program::variables, if it can be written.
  Graph graph;
  std::vector<Line> lines;
  Strings gaps;
  std::vector<DefinitionId> uses;
};

// Unlike constants, two variables differ even if they start with the same contents.
struct Variable {
  std::string name;
  Hash contents = 0;
};

class Program {
 public:
  using Lift = std::function<void(Code&)>;

  // `file` is kept alive, since definitions are read from it later.
  explicit Program(std::string set, std::shared_ptr<const void> file = nullptr)
      : instruction_set(std::move(set)), source(std::move(file)) {}

  // The same key gives the same definition.
  DefinitionId declare(const std::string& key, Definition definition, Lift lift);
  // What another file defines, and so is known only by name.
  DefinitionId external(const std::string& symbol);
  const Definition& at(DefinitionId id);
  const Operator* intern(const Operator& op);

  std::string instruction_set;  // "x86-64", "sm_90", "gfx90a"
  std::shared_ptr<const void> source;
  std::vector<Variable> variables;

 private:
  std::deque<std::pair<Definition, Lift>> definitions_;
  std::unordered_map<std::string, DefinitionId> ids_;
  std::unordered_map<std::string, Operator> operators_;
};

constexpr Operand symbol(DefinitionId id, std::uint32_t size = 8) {
  return {.kind = Operand::Kind::symbol, .size = size, .value = id};
}

}  // namespace lastbit::flow
