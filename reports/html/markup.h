// Pieces of a page, as values. pugixml writes them, so text cannot become markup.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace lastbit {

using Attributes = std::vector<std::pair<const char*, std::string>>;

struct Markup {
  struct Node;

  Markup() = default;
  Markup(const std::string& text);                         // NOLINT(google-explicit-constructor)
  Markup(const char* text) : Markup(std::string(text)) {}  // NOLINT(google-explicit-constructor)

  Markup& operator+=(const Markup& more);
  friend Markup operator+(Markup first, const Markup& second) { return first += second; }
  [[nodiscard]] bool empty() const { return nodes.empty(); }
  [[nodiscard]] std::string str() const;

  std::vector<std::shared_ptr<const Node>> nodes;
};

// An attribute whose value is empty is left out.
Markup element(const char* name, const Attributes& attributes, const Markup& contents);
inline Markup element(const char* name, const Markup& contents) { return element(name, {}, contents); }

}  // namespace lastbit
