// Looks opcodes up in a table whose rows each list the names that behave alike.
#pragma once

#include <string>
#include <unordered_map>

#include "support/text.h"

namespace lastbit {

// A row has `names`, with spaces between them.
template <class Row>
class OpcodeTable {
 public:
  OpcodeTable(std::initializer_list<Row> rows) {
    for (const Row& row : rows) {
      for (const std::string& name : split_words(row.names)) rows_.emplace(name, row);
    }
  }

  // Null if it is in no row.
  [[nodiscard]] const Row* find(const std::string& name) const {
    const auto found = rows_.find(name);
    return found == rows_.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<std::string, Row> rows_;
};

}  // namespace lastbit
