// Finds where C++ declarations and function bodies begin and end, from brackets alone.
#include <cctype>

#include "support/text.h"
#include "targets/cpu/leaving_out.h"

namespace lastbit {
namespace {

class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  // A word, a literal or one other character. Empty at the end.
  std::string_view next() {
    while (at_ < text_.size() &&
           (std::isspace(static_cast<unsigned char>(text_[at_])) != 0 || text_[at_] == '#'))
      at_ = text_[at_] == '#' ? after("\n", at_) : at_ + 1;
    start = at_;
    if (at_ == text_.size()) return {};
    const bool is_number = std::isdigit(static_cast<unsigned char>(text_[at_])) != 0;
    while (at_ < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[at_])) != 0 ||
                                  text_[at_] == '_' || (is_number && text_[at_] == '\'')))
      ++at_;
    if (at_ == start) {
      const char first = text_[at_++];
      if (first == '"' || first == '\'') pass_literal(first);
      if (first == ':' && text_.substr(at_).starts_with(':')) ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  // After an opening bracket, up to its match.
  void pass_brackets() {
    for (int depth = 1; depth > 0;) {
      const std::string_view token = next();
      if (token.empty()) return;
      depth += token == "(" || token == "{" || token == "["
                   ? 1
                   : (token == ")" || token == "}" || token == "]" ? -1 : 0);
    }
  }

  [[nodiscard]] std::size_t end() const { return at_; }
  std::size_t start = 0;  // Of the last token.

 private:
  [[nodiscard]] std::size_t after(std::string_view mark, std::size_t from) const {
    const std::size_t found = text_.find(mark, from);
    return found == std::string_view::npos ? text_.size() : found + mark.size();
  }

  void pass_literal(char quote) {
    if (quote == '"' && start > 0 && text_[start - 1] == 'R') {
      const std::string_view fence = text_.substr(at_, 17);
      at_ = after(")" + std::string(fence.substr(0, fence.find('('))) + '"', at_);
      return;
    }
    while (at_ < text_.size() && text_[at_] != quote && text_[at_] != '\n') at_ += text_[at_] == '\\' ? 2 : 1;
    at_ = std::min(at_ + 1, text_.size());
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

// What the tokens of one declaration have shown so far.
struct Head {
  std::size_t begin = std::string_view::npos;
  std::size_t initialisers = std::string_view::npos;
  std::string_view previous;
  int angles = 0;  // Within the parameters of a template.
  bool opens_scope = false;
  bool is_enum = false;
  bool is_operator = false;
  bool has_parameters = false;
  bool has_value = false;
  bool has_bases = false;

  void take(std::string_view token, std::size_t place) {
    static const Strings not_functions =
        split_words("__attribute__ alignas decltype __declspec __typeof__ requires");
    if (token == "<" && (angles > 0 || previous == "template")) ++angles;
    if (angles > 0) {
      angles -= token == ">" ? 1 : 0;
      return;
    }
    is_enum = is_enum || token == "enum";
    is_operator = is_operator || token == "operator";
    opens_scope = opens_scope || token == "namespace" || token == "struct" || token == "class" ||
                  token == "union" || (previous == "extern" && token.starts_with('"'));
    has_value = has_value || (token == "=" && !is_operator && !has_parameters);
    has_parameters =
        has_parameters || (token == "(" && !contains(not_functions, previous) && !has_value && !has_bases);
    has_bases = has_bases || (token == ":" && opens_scope && !has_parameters);
    if (token == ":" && has_parameters && initialisers == std::string_view::npos) initialisers = place;
  }
};

}  // namespace

std::vector<Declaration> declarations_in(std::string_view text) {
  constexpr std::size_t none = std::string_view::npos;
  std::vector<Declaration> all;
  Tokens tokens(text);
  Head head;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    const std::size_t place = tokens.start;
    if (head.begin == none) head.begin = place;
    head.take(token, place);
    const bool is_label = token == ":" &&
                          contains(Strings{"public", "private", "protected"}, head.previous) &&
                          !head.opens_scope;
    const bool opens_scope =
        token == "{" && head.opens_scope && !head.has_parameters && !head.has_value && !head.is_enum;
    const bool is_body =
        token == "{" && head.has_parameters && head.angles == 0 &&
        (head.initialisers == none || head.previous == ")" || head.previous == "}" || head.previous == ".");
    if (token == "(" || token == "[" || (token == "{" && !opens_scope)) {
      tokens.pass_brackets();
      token = token == "{" ? "}" : ")";
    } else if (token == "}" || is_label || opens_scope) {
      head = {};
      continue;
    }
    head.previous = token;
    if (!is_body && token != ";") continue;
    all.push_back({head.begin, is_body ? std::min(head.initialisers, place) : tokens.end(), tokens.end()});
    head = {};
  }
  return all;
}

}  // namespace lastbit
