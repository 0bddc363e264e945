// Small string helpers: splitting, matching, and numbers as people read them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lastbit {

using Strings = std::vector<std::string>;

Strings split(std::string_view text, char separator);
Strings lines_of(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string replaced(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
template <class T>
void append(std::vector<T>& list, std::type_identity_t<std::vector<T>> more) {
  list.insert(list.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}
Strings joined(Strings list, const Strings& more);

template <class T>
void append_once(std::vector<T>& list, const std::type_identity_t<T>& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

template <class T>
void append_each_once(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& item : more) append_once(list, item);
}

// Splits as a shell would, honouring quotes and backslashes, but expands nothing.
Strings split_words(std::string_view text);
// Quotes a word, where needed, so that a shell or split_words reads it back unchanged.
std::string quote_word(std::string_view word);
std::string join_words(const Strings& words);

// How deep the brackets of a JSON text go, found before a parser would build or recurse that far.
std::size_t json_depth(std::string_view text);

bool glob_matches(const std::string& pattern, const std::string& text);
// " Did you mean 'sweep'?", with its leading space. Empty unless a candidate is close to the word.
std::string did_you_mean(std::string_view word, const Strings& candidates);

// The whole numbers that an option takes. Both functions throw InputError, naming it.
struct WholeRange {
  std::string_view option;
  std::uint64_t least;
  std::uint64_t most;

  [[nodiscard]] std::uint64_t parse(std::string_view text) const;
  [[nodiscard]] std::uint64_t checked(std::uint64_t number) const { return parse(std::to_string(number)); }
};

// 1234567 as "1,234,567".
std::string with_commas(std::uint64_t number);
// As with_commas, but a large power of two reads "2^32".
std::string count_text(std::uint64_t number);
std::string capitalised(std::string text);
// "1 input", "2 inputs", "2 copies", "2 launches".
std::string plural(std::uint64_t number, std::string_view noun);

}  // namespace lastbit
