// HTML and XML, built so that text cannot become markup: a string is escaped as it turns into a Markup.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lastbit {

class Markup {
 public:
  Markup() = default;
  // Bytes that are not UTF-8, and characters that XML forbids, become U+FFFD.
  Markup(const std::string& text);                         // NOLINT(google-explicit-constructor)
  Markup(const char* text) : Markup(std::string(text)) {}  // NOLINT(google-explicit-constructor)
  static Markup trusted(std::string_view markup);

  Markup& operator+=(const Markup& more);
  friend Markup operator+(Markup first, const Markup& second) { return first += second; }

  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  std::string markup_;
};

using Attributes = std::vector<std::pair<const char*, std::string>>;

// An attribute whose value is empty is left out.
Markup element(const char* name, const Attributes& attributes, const Markup& contents);
Markup element(const char* name, const Markup& contents);

}  // namespace lastbit
