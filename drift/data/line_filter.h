// The lines that --ignore drops, and the parts of lines that --mask hides.
#pragma once

#include <regex.h>

#include <memory>
#include <vector>

#include "support/text.h"

namespace lastbit::drift {

class LineFilter {
 public:
  LineFilter() = default;
  // POSIX extended expressions, with \d, \s, \w, \b, (?: and a leading (?i) as well. Throws InputError.
  LineFilter(const Strings& ignored, const Strings& masks);

  [[nodiscard]] bool is_empty() const { return ignored_.empty() && masks_.empty(); }
  [[nodiscard]] bool drops(const std::string& line) const;
  // With a blank in place of each match.
  [[nodiscard]] std::string masked(std::string line) const;

 private:
  // The C library's matcher does not recurse on a long line, as std::regex does.
  std::vector<std::shared_ptr<regex_t>> ignored_;
  std::vector<std::shared_ptr<regex_t>> masks_;
};

}  // namespace lastbit::drift
