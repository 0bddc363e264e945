// A line of a log, as numbers among words.
#pragma once

#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "drift/data/dialect.h"

namespace lastbit::drift {

// How one of two logs is read. The other has a say in it.
struct Grammar {
  Dialect dialect;
  bool marks_columns = false;     // Both are tables, so either's separator stands for the other's.
  bool marks_empty_tabs = false;  // Both have tabs, so two in a row leave a field empty.

  bool operator==(const Grammar&) const = default;
};

Grammar grammar_of(const Dialect& own, const Dialect& other);

struct LogLine {
  // With a mark for each number. Blanks count only where they part two words, quotes only where they join
  // several fields, and colours not at all.
  std::pmr::string words;
  std::pmr::vector<Number> numbers;
};

// The numbers view the text.
LogLine split_line(std::string_view text, const Grammar& grammar, Comma preferred = Comma::list,
                   std::pmr::memory_resource* memory = std::pmr::get_default_resource());

bool same_line(const LogLine& a, const LogLine& b);

// Whether two lines with the same fields put one of them under different fields of a fuller line, as in a
// table that is aligned by blanks and has empty cells.
bool is_in_other_column(std::string_view full, std::string_view a, std::string_view b);

}  // namespace lastbit::drift
