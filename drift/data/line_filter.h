// The lines that --ignore drops.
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
  explicit LineFilter(const Strings& patterns);

  [[nodiscard]] bool drops(const std::string& line) const;

 private:
  // The C library's matcher does not recurse on a long line, as std::regex does.
  std::vector<std::shared_ptr<regex_t>> patterns_;
};

}  // namespace lastbit::drift
