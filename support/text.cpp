#include "support/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include <charconv>
#include "support/errors.h"

namespace lastbit {
namespace {

bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& cost = table[i][j];
      cost = i + j;
      if (i == 0 || j == 0) continue;
      cost = std::min(
          {table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), table[i - 1][j] + 1, table[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost = std::min(cost, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

Strings lines_of(std::string_view text) {
  Strings lines = split(text, '\n');
  if (contains(text, "\r"))
    lines = split(replaced(replaced(std::string(text), "\r\n", "\n"), "\r", "\n"), '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i != 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

Strings joined(Strings list, const Strings& more) {
  append(list, more);
  return list;
}

Strings split_words(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError("a {} quote is never closed in: {}", quote, text);
  return words;
}

std::string quote_word(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("-_=+.,/:@%", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string join_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(quote_word(word));
  return join(quoted, " ");
}

std::size_t json_depth(std::string_view text) {
  std::size_t depth = 0;
  std::size_t deepest = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      deepest = std::max(deepest, ++depth);
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  return deepest;
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string did_you_mean(std::string_view word, const Strings& candidates) {
  constexpr std::size_t longest = 64;
  const auto distance = [&](const std::string& candidate) { return edit_distance(word, candidate); };
  if (word.size() > longest || candidates.empty()) return "";
  const std::string& best = *std::ranges::min_element(candidates, {}, distance);
  // One slip in four letters, and at most two, leaves a word recognisable.
  const std::size_t slips = std::clamp<std::size_t>(word.size() / 4, 1, 2);
  return distance(best) <= slips && slips < word.size() ? fmt::format(" Did you mean '{}'?", best) : "";
}

std::uint64_t WholeRange::parse(std::string_view text) const {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most)
    throw InputError("{} takes a whole number from {} to {}, not '{}'", option, least, most, text);
  return number;
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string count_text(std::uint64_t number) {
  if (number >= 0x10000 && std::has_single_bit(number)) return fmt::format("2^{}", std::countr_zero(number));
  return with_commas(number);
}

std::string plural(std::uint64_t number, std::string_view noun) {
  if (number == 1) return fmt::format("1 {}", noun);
  const bool drops_y =
      noun.size() > 1 && noun.ends_with('y') && !contains("aeou", noun.substr(noun.size() - 2, 1));
  if (drops_y) return fmt::format("{} {}ies", with_commas(number), noun.substr(0, noun.size() - 1));
  return fmt::format("{} {}{}", with_commas(number), noun, noun.ends_with("ch") ? "es" : "s");
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace lastbit
