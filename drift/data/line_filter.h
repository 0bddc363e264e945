// The lines that --ignore drops, and the parts of lines that --mask hides.
#pragma once

#include <memory>
#include <vector>

#include "support/text.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace lastbit::drift {

class LineFilter {
 public:
  LineFilter() = default;
  // The patterns are in RE2's syntax. Throws InputError for one that is not valid.
  LineFilter(const Strings& ignored, const Strings& masks);

  [[nodiscard]] bool is_empty() const { return ignored_.empty() && masks_.empty(); }
  [[nodiscard]] bool drops(std::string_view line) const;
  // The line with a blank in place of each match of a mask.
  [[nodiscard]] std::string masked(std::string line) const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> ignored_;
  std::vector<std::shared_ptr<const re2::RE2>> masks_;
};

}  // namespace lastbit::drift
