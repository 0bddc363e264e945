#include "drift/data/dialect.h"

#include "drift/data/characters.h"

namespace lastbit::drift {
namespace {

constexpr Marks decimal_comma{',', '.'};
constexpr Marks points_between_thousands{'\n', '.'};  // No line holds that decimal mark.
constexpr Marks comma_between_thousands{'.', ','};
// Of a run of digits, points and commas. A longer one is a list.
constexpr std::size_t longest_run = 400;
// How far from a number its label, or another number's point, is looked for.
constexpr std::size_t nearby = 80;

// Digits, with the points and commas that stand between them.
std::string_view run_at(std::string_view text) {
  std::size_t size = 0;
  while (size < longest_run &&
         (is_digit(char_at(text, size)) ||
          (size > 0 && is_one_of(char_at(text, size), ".,") && is_digit(char_at(text, size + 1)))))
    ++size;
  return text.substr(0, size);
}

// "1,234,567", with that mark.
bool is_grouped(std::string_view whole, char mark) {
  if (whole.size() < 5 || whole.size() % 4 == 0 || whole.front() == '0') return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if ((whole.size() - i) % 4 == 0 ? whole[i] != mark : !is_digit(whole[i])) return false;
  }
  return true;
}

bool is_all_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

// "1,5" or "1.234,5".
bool may_have_decimal_comma(std::string_view run) {
  const std::size_t comma = run.find(',');
  if (comma == std::string_view::npos || !is_all_digits(run.substr(comma + 1))) return false;
  return is_all_digits(run.substr(0, comma)) || is_grouped(run.substr(0, comma), '.');
}

// "1,234" or "1,234.5".
bool may_have_thousands(std::string_view run) {
  const std::size_t point = std::min(run.find('.'), run.size());
  return is_grouped(run.substr(0, point), ',') && is_all_digits(run.substr(std::min(point + 1, run.size())));
}

bool has_decimal_point(std::string_view run) {
  return std::ranges::count(run, '.') == 1 && !is_grouped(run, '.') && !may_have_decimal_comma(run);
}

// No list of integers looks like 0,05 or 3,14159.
bool has_decimal_comma(std::string_view run) {
  if (!may_have_decimal_comma(run) || may_have_thousands(run)) return false;
  const std::string_view fraction = run.substr(run.find(',') + 1);
  return (fraction.size() > 1 && fraction.front() == '0') || (fraction.size() > 4 && run.find(',') == 1);
}

// What one line shows of its dialect.
struct Signs {
  bool tab = false;
  bool semicolon = false;
  bool comma = false;
  bool separating_comma = false;  // It is in no number, and is not the comma of a sentence.
  bool decimal_point = false;
  bool decimal_comma = false;
  bool lone_comma = false;  // It is in a number that can have no thousands.
};

Signs signs_in(std::string_view line) {
  Signs signs;
  bool is_quoted = false;
  int depth = 0;
  for (std::size_t at = 0; at < line.size();) {
    const std::string_view run = run_at(line.substr(at));
    const char c = line[at];
    const bool is_open = !is_quoted && depth <= 0;
    if (run.empty()) {
      is_quoted = is_quoted != (c == '"');
      depth += (is_one_of(c, "([{") ? 1 : 0) - (is_one_of(c, ")]}") ? 1 : 0);
      signs.tab = signs.tab || (is_open && c == '\t' && !trim(line.substr(0, at)).empty());
      signs.semicolon = signs.semicolon || (is_open && c == ';');
      signs.comma = signs.comma || (is_open && c == ',');
      signs.separating_comma =
          signs.separating_comma || (is_open && c == ',' && !is_blank(char_at(line, at + 1)));
    } else {
      const bool has_comma = is_open && contains(run, ",");
      const bool is_number = may_have_decimal_comma(run) || may_have_thousands(run);
      signs.comma = signs.comma || has_comma;
      signs.separating_comma = signs.separating_comma || (has_comma && !is_number);
      // A clock's seconds and a version's digits say nothing of the other numbers.
      const bool is_glued = is_letter(char_at(line, at - 1)) ||
                            (char_at(line, at - 1) == ':' && is_digit(char_at(line, at - 2)));
      signs.decimal_point = signs.decimal_point || (!is_glued && has_decimal_point(run));
      signs.decimal_comma = signs.decimal_comma || (!is_glued && depth <= 0 && has_decimal_comma(run));
      signs.lone_comma = signs.lone_comma || (may_have_decimal_comma(run) && !may_have_thousands(run));
    }
    at += std::max<std::size_t>(run.size(), 1);
  }
  return signs;
}

// A comma joins it to something else, as in "name,1,5".
bool is_in_a_list(std::string_view before, std::string_view after) {
  const bool is_followed = after.starts_with(',') && after.size() > 1 && !is_blank(after[1]);
  return is_followed || before.ends_with(',');
}

// Whether a label comes before the number, as in "loss 0,5" and "x = 1 2,5".
bool is_labelled(std::string_view before) {
  if (before.empty() || !is_one_of(before.back(), " \t=:") ||
      (before.back() == ':' && is_digit(char_at(before, before.size() - 2))))
    return false;
  const std::size_t bracket = before.find_last_of("([{");
  return std::ranges::any_of(before.substr(bracket + 1), is_letter);
}

bool has_point_nearby(const Spot& spot) {
  return signs_in(spot.line.substr(spot.at - std::min(spot.at, nearby), 2 * nearby)).decimal_point;
}

struct Readings {
  bool list = true;
  bool decimal = false;
  bool thousands = false;
};

Readings readings_of(const Spot& spot, std::string_view run, std::string_view after, const Dialect& dialect) {
  Readings may{true, may_have_decimal_comma(run), may_have_thousands(run)};
  const std::size_t start = spot.at - std::min(spot.at, nearby);
  const std::string_view before = spot.line.substr(start, spot.at - start);
  const bool is_split = dialect.separator == ',' && !spot.is_quoted;
  if ((!may.decimal && !may.thousands) || is_split || is_in_a_list(before, after)) return {};
  if (dialect.mark == DecimalMark::comma && may.decimal) return {false, true, false};
  const bool has_points = dialect.mark == DecimalMark::point;
  const bool has_label = is_labelled(before);
  if (has_points && (dialect.is_mark_given || may.thousands || has_point_nearby(spot))) may.decimal = false;
  if (spot.is_in_brackets && !has_label) may.decimal = false;
  // Something else parts the fields here, so the comma belongs to the number.
  const bool is_field = spot.is_quoted || has_label || (dialect.separator != 0 && !spot.is_in_brackets);
  may.list = !is_field || (has_points && !may.thousands) || (!may.decimal && !may.thousands);
  return may;
}

}  // namespace

Dialect dialect_of(const Strings& lines, DecimalMark given) {
  std::vector<Signs> all;
  Dialect dialect{.mark = given, .is_mark_given = given != DecimalMark::unknown};
  for (const std::string& line : lines) {
    dialect.has_tabs = dialect.has_tabs || contains(line, "\t");
    if (!line.starts_with('#')) all.push_back(signs_in(line));
  }
  const auto count = [&](bool Signs::* sign) { return std::ranges::count(all, true, sign); };
  const auto is_usual = [&](bool Signs::* sign) {
    return count(sign) > 0 && 2 * count(sign) >= std::ssize(all);
  };
  if (is_usual(&Signs::tab)) {
    dialect.separator = '\t';
  } else if (is_usual(&Signs::semicolon)) {
    dialect.separator = ';';
  } else if (is_usual(&Signs::comma) && count(&Signs::separating_comma) > 0) {
    dialect.separator = ',';
  }
  if (dialect.is_mark_given) return dialect;
  if (count(&Signs::decimal_point) > 0) {
    dialect.mark = DecimalMark::point;
  } else if (count(&Signs::decimal_comma) > 0 ||
             (dialect.separator == ';' && count(&Signs::lone_comma) > 0)) {
    dialect.mark = DecimalMark::comma;
  }
  return dialect;
}

Marks marks_at(const Spot& spot, const Dialect& dialect, Comma preferred) {
  const std::string_view text = spot.line.substr(spot.at + sign_length(spot.line.substr(spot.at)));
  const std::string_view run = run_at(text);
  if (preferred == Comma::always_list) return {};
  if (run.find(',') == std::string_view::npos) {
    const bool may_group = dialect.mark == DecimalMark::comma && is_grouped(run, '.');
    return may_group && (preferred == Comma::thousands || dialect.is_mark_given) ? points_between_thousands
                                                                                 : Marks{};
  }
  const Readings may = readings_of(spot, run, text.substr(run.size()), dialect);
  if (preferred == Comma::thousands && may.thousands) return comma_between_thousands;
  if (preferred == Comma::decimal && may.decimal) return decimal_comma;
  if (may.list) return {};
  return may.decimal ? decimal_comma : comma_between_thousands;
}

}  // namespace lastbit::drift
