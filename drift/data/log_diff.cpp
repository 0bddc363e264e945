#include "drift/data/data_diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/data/characters.h"
#include "drift/data/log_numbers.h"

namespace lastbit::drift {
namespace {

using Line = LogReader::Line;

constexpr std::size_t lookahead = 256;

std::string shown(const Line* line) {
  constexpr std::size_t longest = 120;
  if (line == nullptr) return "";
  return fmt::format("{}{}", line->text.substr(0, longest), line->text.size() > longest ? "..." : "");
}

Witness witness_of(const Line* one, const Line* other) {
  Witness witness{.got = shown(other), .expected = shown(one)};
  if (one != nullptr && other != nullptr) {
    witness.text = fmt::format("line {} is '{}' instead of '{}'", one->number, witness.got, witness.expected);
  } else if (one != nullptr) {
    witness.text = fmt::format("only the first has line {}, '{}'", one->number, witness.expected);
  } else if (other != nullptr) {
    witness.text = fmt::format("only the second has line {}, '{}'", other->number, witness.got);
  }
  return witness;
}

bool has_comma_between_digits(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(',', at + 1)) != std::string_view::npos;) {
    if (is_digit(text[at - 1]) && is_digit(char_at(text, at + 1))) return true;
  }
  return false;
}

class LogComparer {
 public:
  LogComparer(const Path& a, const Path& b, const LogOptions& options, const std::array<Dialect, 2>& dialects)
      : a_(a, options, grammar_of(dialects[0], dialects[1])),
        b_(b, options, grammar_of(dialects[1], dialects[0])),
        has_decimal_commas_(dialects[0].mark == DecimalMark::comma || dialects[1].mark == DecimalMark::comma),
        floats_(options.format) {}

  Comparison run() {
    for (LogReader::read_ahead(a_, b_); a_.peek() != nullptr || b_.peek() != nullptr;
         LogReader::read_ahead(a_, b_)) {
      if (a_.peek() != nullptr && b_.peek() != nullptr && a_.peek()->parsed == b_.peek()->parsed) {
        numbers_ += a_.peek()->count;
        note_columns(*a_.peek());
        a_.pop();
        b_.pop();
      } else if (const auto [own, others] = lines_of_only_one(); own + others > 0) {
        skip(own, others);
      } else if (a_.peek() != nullptr && b_.peek() != nullptr && compare(*a_.peek(), *b_.peek())) {
        a_.pop();
        b_.pop();
      } else {
        is_one_row_changed() ? skip(1, 1) : skip_to_next_likeness();
      }
    }
    DifferenceCounts tally = floats_.tally();
    const bool numbers_differ = tally.differing() > 0;
    tally[DifferenceKind::words] = odd_lines_;
    tally.checked = numbers_ + odd_lines_.count;
    Comparison comparison{result_of(tally, odd_lines_.count == 0 ? "number" : "item", "line"),
                          tally,
                          numbers_differ,
                          {a_.content(), b_.content()}};
    finish(comparison);
    return comparison;
  }

 private:
  void finish(Comparison& comparison) const {
    Result& result = comparison.result;
    const auto& [own, other] = comparison.sides;
    if (floats_.format() != nullptr) result.format = floats_.format()->name;
    if (odd_lines_.count > 0) {
      result.summary += fmt::format(" {} {} different text, or no counterpart in the other log.",
                                    plural(odd_lines_.count, "line"), odd_lines_.count == 1 ? "has" : "have");
    }
    if (doubts_.count > 0) {
      const std::string doubt = fmt::format("{} may or may not differ: {}. {}", plural(doubts_.count, "line"),
                                            doubts_.witness.text, first_doubt_);
      comparison.is_ambiguous = true;
      result.summary = result.verdict == Verdict::fail ? result.summary + " " + doubt : doubt;
      result.verdict = std::max(result.verdict, Verdict::inconclusive);
      result.witnesses.push_back(doubts_.witness);
    }
    if (result.verdict != Verdict::pass) return;
    if (relies_on_commas_) result.summary += " A comma between digits was read as part of its number.";
    if (own.lines == 0) {
      result.verdict = Verdict::inconclusive;
      result.summary = "There is nothing to compare: both are empty, or every line is ignored.";
    } else if (own.lost_its_results() || other.lost_its_results()) {
      result.verdict = Verdict::inconclusive;
      result.summary = fmt::format("What is left is the same, but {}", hidden_results_text);
    }
  }

  // False if the lines are not partners.
  bool compare(const Line& one, const Line& other) {
    const bool is_ambiguous =
        one.text != other.text &&
        (has_decimal_commas_ || has_comma_between_digits(one.text) || has_comma_between_digits(other.text));
    if (is_ambiguous) return compare_each_reading(one, other);
    if (one.parts.words != other.parts.words) return false;
    compare_numbers(one.parts, other.parts, one.number);
    if (one.text == other.text) {
      note_columns(one);
    } else if (same_line(one.parts, other.parts) &&
               (is_in_other_column(header_, one.text, other.text) ||
                is_in_other_column(fullest_row_, one.text, other.text))) {
      doubt(one, other, "Only blanks differ, but they put a value under another column.");
    }
    return true;
  }

  bool compare_each_reading(const Line& one, const Line& other) {
    std::optional<std::pair<LogLine, LogLine>> partners;
    std::size_t agreements = 0;
    for (const Comma comma : likely_commas) {
      std::pair parts{a_.reread(one, comma), b_.reread(other, comma)};
      agreements += same_line(parts.first, parts.second) ? 1 : 0;
      if (!partners && parts.first.words == parts.second.words) partners = std::move(parts);
    }
    std::pair lists{a_.reread(one, Comma::always_list), b_.reread(other, Comma::always_list)};
    const bool do_lists_agree = same_line(lists.first, lists.second);
    if (agreements < likely_commas.size() && (agreements > 0 || do_lists_agree)) {
      doubt(one, other,
            "It depends on whether a comma is a decimal mark, or parts thousands or two numbers; "
            "--decimal-mark comma or --decimal-mark point says which.");
      return true;
    }
    if (!partners && lists.first.words == lists.second.words) partners = std::move(lists);
    if (!partners) return false;
    relies_on_commas_ = relies_on_commas_ || !do_lists_agree;
    compare_numbers(partners->first, partners->second, one.number);
    return true;
  }

  void compare_numbers(const LogLine& one, const LogLine& other, std::uint64_t line) {
    const std::size_t count = std::min(one.numbers.size(), other.numbers.size());
    numbers_ += count;
    for (std::size_t i = 0; i < count; ++i) {
      if (!same_number(one.numbers[i], other.numbers[i]))
        floats_.add(one.numbers[i], other.numbers[i], line, i + 1);
    }
  }

  void note_columns(const Line& line) {
    const std::size_t count = line.count;
    if (count == 0) header_ = line.text;
    if (count != 0 && count <= fullest_count_) return;
    fullest_row_ = line.text;
    fullest_count_ = count;
  }

  void doubt(const Line& one, const Line& other, const char* why) {
    if (doubts_.count++ > 0) return;
    doubts_ = {1, one.number, witness_of(&one, &other)};
    first_doubt_ = why;
  }

  bool alike(std::size_t i, std::size_t j) {
    const Line* one = a_.peek(i);
    const Line* other = b_.peek(j);
    return one != nullptr && other != nullptr && one->parts.words == other->parts.words;
  }

  bool same(std::size_t i, std::size_t j) { return alike(i, j) && a_.peek(i)->text == b_.peek(j)->text; }

  // Among rows of one shape, only their very text shows that some were added or dropped.
  std::pair<std::size_t, std::size_t> lines_of_only_one() {
    constexpr std::size_t most = 8;
    if (same(0, 0) || same(1, 1)) return {};
    for (std::size_t k = 1; k <= most; ++k) {
      for (const auto& [i, j] : {std::pair{k, std::size_t{0}}, {0, k}}) {
        if (same(i, j) && same(i + 1, j + 1) && a_.peek(i)->text != a_.peek(i + 1)->text && !same(k, k))
          return {i, j};
      }
    }
    return {};
  }

  // Whether both lines are the same row of a table, as when a cell holds NA in place of a number.
  bool is_one_row_changed() {
    const auto separators = [](const Line* line) {
      return line == nullptr
                 ? 0
                 : std::ranges::count_if(line->text, [](char c) { return contains(",;|\t", {&c, 1}); });
    };
    return same(1, 1) ||
           (separators(a_.peek()) > 0 && separators(a_.peek()) == separators(b_.peek()) && alike(1, 1));
  }

  // Two logs with nothing in common are not searched again at every line.
  void skip_to_next_likeness() {
    const std::size_t reach = ++misses_ > lookahead ? 3 : lookahead;
    bool has_pairs = true;
    for (std::size_t distance = 1; distance < reach && has_pairs; ++distance) {
      has_pairs = false;
      for (std::size_t i = 0; i <= distance; ++i) {
        has_pairs = has_pairs || (a_.peek(i) != nullptr && b_.peek(distance - i) != nullptr);
        if (!alike(i, distance - i)) continue;
        misses_ = 0;
        return skip(i, distance - i);
      }
    }
    skip(1, 1);
  }

  void skip(std::size_t own, std::size_t others) {
    for (std::size_t k = 0; k < std::max(own, others); ++k) {
      const Line* one = k < own ? a_.peek() : nullptr;
      const Line* other = k < others ? b_.peek() : nullptr;
      const Line* either = one != nullptr ? one : other;
      if (either == nullptr) return;
      if (odd_lines_.count++ == 0) odd_lines_ = {1, either->number, witness_of(one, other)};
      if (one != nullptr) a_.pop();
      if (other != nullptr) b_.pop();
    }
  }

  LogReader a_;
  LogReader b_;
  bool has_decimal_commas_;
  NumberDifferences floats_;
  DifferenceCounts::Group odd_lines_;
  DifferenceCounts::Group doubts_;
  const char* first_doubt_ = "";
  bool relies_on_commas_ = false;
  // Lines that both logs have, and that show where a table's columns lie.
  std::string header_;
  std::string fullest_row_;
  std::size_t fullest_count_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace

Comparison compare_logs(const Path& a, const Path& b, const LogOptions& options) {
  return LogComparer(a, b, options, {dialect_of(a, options), dialect_of(b, options)}).run();
}

}  // namespace lastbit::drift
