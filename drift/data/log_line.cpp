#include "drift/data/log_line.h"

#include <algorithm>

#include "drift/data/characters.h"

namespace lastbit::drift {
namespace {

constexpr char number_mark = '\1';
constexpr char column_mark = '\2';
constexpr char escape_mark = '\3';  // The next character stands for itself.
constexpr std::string_view no_break_space = "\xc2\xa0";

// What follows these is a name, even if it looks like a number: version 1.10 is not version 1.1.
constexpr auto version_labels = std::to_array<std::string_view>({"version", "ver", "release", "revision"});
// The same, unless it has a point.
constexpr auto id_labels = std::to_array<std::string_view>(
    {"id", "uuid", "hash", "crc", "crc32", "md5", "sha", "sha1", "sha256", "digest", "commit"});

bool is_part_of_a_word(char c) { return is_wordy(c) || static_cast<unsigned char>(c) >= 0x80; }

// "run_id" and "ID" end with the word "id"; "grid" does not.
bool ends_with_word(std::string_view name, std::string_view word) {
  if (word.size() > name.size()) return false;
  const std::size_t start = name.size() - word.size();
  return (start == 0 || name[start - 1] == '_') && std::ranges::equal(name.substr(start), word, {}, lower);
}

bool is_base64(char c) { return is_wordy(c) || is_one_of(c, "+/-"); }

// Whether the whole word around a code is hex in one case. Dashes may part it, as in a UUID.
bool is_in_a_hex_word(std::string_view line, std::size_t at) {
  constexpr std::size_t reach = 256;
  const std::size_t limit = at - std::min(at, reach);
  while (at > limit && is_base64(line[at - 1])) --at;
  std::string_view word = leading(line.substr(at, 2 * reach), is_base64);
  if (char_at(line, at + word.size()) == '=' && !is_wordy(char_at(line, at + word.size() + 1))) return false;
  word.remove_prefix(sign_length(word));
  if (lowered(word.substr(0, 2)) == "0x") word.remove_prefix(2);
  return word.find_first_not_of("0123456789abcdef-") == std::string_view::npos ||
         word.find_first_not_of("0123456789ABCDEF-") == std::string_view::npos;
}

class Splitter {
 public:
  Splitter(std::string_view text, const Grammar& grammar, Comma preferred, std::pmr::memory_resource* memory)
      : text_(text),
        grammar_(grammar),
        preferred_(preferred),
        line_{std::pmr::string(memory), std::pmr::vector<Number>(memory)} {}

  LogLine split() {
    line_.words.reserve(std::min<std::size_t>(text_.size(), 256));
    line_.numbers.reserve(std::min<std::size_t>(text_.size() / 8, 10));
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '\x1b' && char_at(text_, at_ + 1) == '[') {  // A colour.
        at_ = std::min(text_.find_first_not_of("0123456789;", at_ + 2), text_.size()) + 1;
      } else if (c == grammar_.dialect.separator && !is_quoted_ && (c != '\t' || grammar_.marks_columns)) {
        take_separator();
      } else if (is_blank(c) || (c == no_break_space[0] && char_at(text_, at_ + 1) == no_break_space[1])) {
        take_blank();
      } else if (c == '"' && (is_quoted_ || text_.find('"', at_ + 1) != std::string_view::npos)) {
        take_quote();
      } else if (!take_number()) {
        is_wordy(c) ? take_word() : take_sign();
      }
    }
    // Some programs leave out the empty fields at the end of a row.
    if (grammar_.dialect.separator == '\t' || !grammar_.marks_columns)
      line_.words.erase(line_.words.find_last_not_of(column_mark) + 1);
    return std::move(line_);
  }

 private:
  void add(std::string_view text) {
    if (is_after_blank_ && !line_.words.empty() && is_part_of_a_word(line_.words.back()) &&
        is_part_of_a_word(text.front()))
      line_.words += ' ';
    text.size() == 1 ? line_.words += text[0] : line_.words += text;
    is_after_blank_ = false;
    is_field_empty_ = false;
  }

  void take_separator() {
    add({grammar_.marks_columns ? &column_mark : &text_[at_], 1});
    ++column_;
    ++at_;
    label_ = {};
  }

  void take_blank() {
    if (text_[at_] == '\t' && !is_quoted_) {
      if (grammar_.marks_empty_tabs && is_field_empty_) line_.words += column_mark;
      is_field_empty_ = true;
      column_ += grammar_.dialect.separator == '\t' ? 1 : 0;
    }
    is_after_blank_ = true;
    has_several_fields_ = has_several_fields_ || line_.words.size() > quote_start_;
    at_ += is_blank(text_[at_]) ? 1 : no_break_space.size();
  }

  void take_quote() {
    if (is_quoted_ && char_at(text_, at_ + 1) == '"' && grammar_.dialect.separator != 0) {
      add("\"");
      at_ += 2;
      return;
    }
    const bool is_needed = has_several_fields_ || line_.words.size() == quote_start_;
    if (is_quoted_ && is_needed && grammar_.dialect.separator == 0) {
      line_.words.insert(quote_start_, 1, '"');
      add("\"");
    }
    is_quoted_ = !is_quoted_;
    is_after_blank_ = true;
    has_several_fields_ = false;
    quote_start_ = line_.words.size();
    ++at_;
  }

  [[nodiscard]] bool is_labelled_as(const auto& labels) const {
    const char last = label_.empty() ? '\0' : lower(label_.back());
    bool is_found = false;
#pragma GCC unroll 16
    for (const std::string_view label : labels)
      is_found = is_found || (last == label.back() && ends_with_word(label_, label));
    return is_found;
  }

  bool take_number() {
    const char first = text_[at_];
    if (!is_hex_digit(first) && !is_one_of(lower(first), ".ni") && sign_length(text_.substr(at_)) == 0)
      return false;
    if (is_letter(first) && !is_hex_digit(char_at(text_, at_ + 1)) && lower(char_at(text_, at_ + 1)) != 'n')
      return false;
    // The plus of "a+1" and the second point of "1.2.3" belong to no number.
    if (is_one_of(first, "+.") && is_wordy(char_at(text_, at_ - 1))) return false;
    const Marks marks = has_plain_marks_
                            ? Marks{}
                            : marks_at({text_, at_, is_quoted_, depth_ > 0}, grammar_.dialect, preferred_);
    std::optional<Number> number = scan_number(text_.substr(at_), marks);
    if (!number || is_labelled_as(version_labels)) return false;
    if (is_labelled_as(id_labels) && std::ranges::all_of(number->text, is_hex_digit))
      number = {.text = number->text};
    number->column = column_;
    number->keeps_case = number->kind == Number::Kind::code && !is_in_a_hex_word(text_, at_);
    at_ += number->text.size();
    add({&number_mark, 1});
    line_.numbers.push_back(*number);
    label_ = {};
    return true;
  }

  // Takes a word, including any point before a digit, as in "v1.10".
  void take_word() {
    const std::size_t start = at_;
    while (is_wordy(char_at(text_, at_)) ||
           (char_at(text_, at_) == '.' && is_digit(text_[at_ - 1]) && is_digit(char_at(text_, at_ + 1))))
      ++at_;
    label_ = text_.substr(start, at_ - start);
    add(label_);
  }

  void take_sign() {
    const char c = text_[at_];
    depth_ += (is_one_of(c, "([{") ? 1 : 0) - (is_one_of(c, ")]}") ? 1 : 0);
    has_several_fields_ = has_several_fields_ || is_one_of(c, ",;");
    if (!is_one_of(c, ":=#'")) label_ = {};
    const bool is_mark = c == number_mark || c == column_mark || c == escape_mark;
    if (is_mark || (c == grammar_.dialect.separator && !grammar_.marks_columns)) line_.words += escape_mark;
    const char shown = is_mark ? static_cast<char>(c + '@') : c;
    add({&shown, 1});
    ++at_;
  }

  std::string_view text_;
  const Grammar& grammar_;
  Comma preferred_;
  LogLine line_;
  bool has_plain_marks_ =
      grammar_.dialect.mark != DecimalMark::comma && text_.find(',') == std::string_view::npos;
  std::size_t at_ = 0;
  std::uint32_t column_ = 0;
  std::string_view label_;  // The word that a number here would follow.
  int depth_ = 0;           // Of brackets.
  bool is_after_blank_ = false;
  bool is_field_empty_ = true;
  bool is_quoted_ = false;
  bool has_several_fields_ = false;  // Since the last quote.
  std::size_t quote_start_ = 0;      // In the words.
};

struct Field {
  std::size_t start;
  std::size_t end;
};

std::vector<Field> fields_of(std::string_view line, std::string_view gap) {
  std::vector<Field> fields;
  for (std::size_t at = 0; (at = line.find_first_not_of(' ', at)) != std::string_view::npos;) {
    fields.push_back({at, std::min(line.find(gap, at), line.size())});
    at = fields.back().end;
  }
  return fields;
}

// The column of each field. Empty unless each lies under just one, and some column has none.
std::vector<std::size_t> columns_under(const std::vector<Field>& columns, std::string_view line) {
  std::vector<std::size_t> found;
  for (const Field field : fields_of(line, " ")) {
    const auto first = std::ranges::upper_bound(columns, field.start, {}, &Field::end);
    const auto last = std::ranges::lower_bound(columns, field.end, {}, &Field::start);
    if (last - first != 1) return {};
    found.push_back(first - columns.begin());
  }
  return found.size() < columns.size() ? found : std::vector<std::size_t>{};
}

}  // namespace

Grammar grammar_of(const Dialect& own, const Dialect& other) {
  return {own, own.separator != 0 && other.separator != 0, own.has_tabs && other.has_tabs};
}

LogLine split_line(std::string_view text, const Grammar& grammar, Comma preferred,
                   std::pmr::memory_resource* memory) {
  return Splitter(text, grammar, preferred, memory).split();
}

bool same_line(const LogLine& a, const LogLine& b) {
  return a.words == b.words && std::ranges::equal(a.numbers, b.numbers, same_number);
}

bool is_in_other_column(std::string_view full, std::string_view a, std::string_view b) {
  const std::vector<Field> columns = fields_of(full, "  ");
  const std::vector<std::size_t> own = columns_under(columns, a);
  const std::vector<std::size_t> other = columns_under(columns, b);
  return !own.empty() && own.size() == other.size() && own != other;
}

}  // namespace lastbit::drift
