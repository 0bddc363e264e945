#include "reports/html/markup.h"

#include <pugixml.hpp>
#include <sstream>

#include "support/unicode.h"

namespace lastbit {

struct Markup::Node {
  std::string text;  // Or an element's name.
  bool is_element = false;
  Attributes attributes;
  Markup contents;
};

namespace {

void add_to(pugi::xml_node parent, const Markup& markup) {
  for (const auto& node : markup.nodes) {
    pugi::xml_node own = parent.append_child(node->is_element ? pugi::node_element : pugi::node_pcdata);
    node->is_element ? own.set_name(node->text.c_str()) : own.set_value(printable(node->text).c_str());
    for (const auto& [key, value] : node->attributes) {
      if (!value.empty()) own.append_attribute(key) = printable(value).c_str();
    }
    add_to(own, node->contents);
  }
}

}  // namespace

Markup::Markup(const std::string& text) {
  if (!text.empty()) nodes = {std::make_shared<Node>(text)};
}

Markup& Markup::operator+=(const Markup& more) {
  nodes.insert(nodes.end(), more.nodes.begin(), more.nodes.end());
  return *this;
}

std::string Markup::str() const {
  pugi::xml_document document;
  add_to(document, *this);
  std::ostringstream text;
  document.print(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return text.str();
}

Markup element(const char* name, const Attributes& attributes, const Markup& contents) {
  Markup own;
  own.nodes = {std::make_shared<Markup::Node>(name, true, attributes, contents)};
  return own;
}

}  // namespace lastbit
