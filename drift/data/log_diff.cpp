#include "drift/data/log_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>

#include "drift/data/log_line.h"
#include "semantics/reference.h"
#include "support/input_stream.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 26U;
constexpr std::size_t lookahead = 256;

struct Line {
  std::string text;
  std::uint64_t number = 0;
  LogLine parts;  // It views the text, so a Line never moves.
};

class LogReader {
 public:
  LogReader(const Path& path, const LineFilter& filter) : input_(path), filter_(filter) {}

  // Null past the end.
  const Line* peek(std::size_t ahead = 0) {
    while (waiting_.size() <= ahead) {
      const std::optional<std::string_view> text = has_ended_ ? std::nullopt : input_.line(longest_line);
      has_ended_ = !text;
      if (!text) return nullptr;
      ++lines_;
      if (trim(*text).empty()) continue;
      Line& line = waiting_.emplace_back(Line{std::string(*text), lines_});
      filter_.drops(line.text) ? waiting_.pop_back() : split_line(line.text, line.parts);
    }
    return &waiting_[ahead];
  }
  void pop() { waiting_.pop_front(); }

 private:
  InputStream input_;
  const LineFilter& filter_;
  std::deque<Line> waiting_;
  std::uint64_t lines_ = 0;
  bool has_ended_ = false;
};

double last_unit(const Number& number) {
  return number.is_decimal ? std::pow(10.0, static_cast<double>(number.last_place)) : 0;
}

bool could_be_f32(const Number& number) {
  return !std::isfinite(number.value) ||
         std::abs(number.value - static_cast<float>(number.value)) <= 0.501 * last_unit(number);
}

Value value_in(const Format& format, double value) {
  const Value wide{&formats::f64, std::bit_cast<std::uint64_t>(value)};
  if (format == formats::f64) return wide;
  if (format == formats::f32) return {&format, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
  return round_to(format, decode(wide)).value;
}

std::string shown(const Line* line) {
  constexpr std::size_t longest = 120;
  if (line == nullptr) return "";
  return line->text.size() > longest ? line->text.substr(0, longest) + "..." : line->text;
}

class LogComparer {
 public:
  LogComparer(const Path& a, const Path& b, const Format* format, const LineFilter& filter)
      : a_(a, filter), b_(b, filter), has_format_(format != nullptr) {
    if (format == nullptr) readings_.push_back({&formats::f32});
    readings_.push_back({format == nullptr ? &formats::f64 : format});
  }

  Comparison run() {
    while (a_.peek() != nullptr || b_.peek() != nullptr) {
      if (const auto [own, others] = lines_of_only_one(); own + others > 0) {
        skip(own, others);
      } else if (alike(0, 0)) {
        compare_numbers(*a_.peek(), *b_.peek());
        a_.pop();
        b_.pop();
      } else {
        is_one_row_changed() ? skip(1, 1) : skip_to_next_likeness();
      }
    }
    Reading& reading = readings_.front();
    reading.tally.checked = numbers_ + odd_lines_;
    Comparison comparison{result_of(reading.tally, odd_lines_ == 0 ? "number" : "item", "line"),
                          reading.tally, reading.tally.differing() > odd_lines_};
    if (reading.tally.max_steps) comparison.result.format = reading.format->name;
    if (odd_lines_ > 0)
      comparison.result.summary +=
          fmt::format(" {} other words, or no partner.",
                      plural(odd_lines_, "line") + (odd_lines_ == 1 ? " has" : " have"));
    if (comparison.result.verdict == Verdict::pass && lines_ == 0) {
      comparison.result.verdict = Verdict::inconclusive;
      comparison.result.summary = "There is nothing to compare: both are empty, or every line is ignored.";
    }
    return comparison;
  }

 private:
  // The tally if the numbers are of this format.
  struct Reading {
    const Format* format;
    Tally tally;
  };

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

  // As where a cell holds NA in place of a number.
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
      ++odd_lines_;
      for (Reading& reading : readings_) {
        count(reading.tally[Look::words], either->number, [&] {
          Witness witness{.got = shown(other), .expected = shown(one)};
          witness.text =
              one != nullptr && other != nullptr
                  ? fmt::format("line {} is '{}', where it was '{}'", either->number, witness.got,
                                witness.expected)
                  : fmt::format("only the {} has line {}, '{}'", one != nullptr ? "first" : "second",
                                either->number, shown(either));
          return witness;
        });
      }
      if (one != nullptr) a_.pop();
      if (other != nullptr) b_.pop();
    }
  }

  template <class MakeWitness>
  static void count(Tally::Group& group, std::uint64_t line, MakeWitness make_witness) {
    if (group.count++ == 0) group = {1, line, make_witness()};
  }

  void compare_numbers(const Line& one, const Line& other) {
    ++lines_;
    numbers_ += one.parts.numbers.size();
    for (std::size_t i = 0;
         one.text != other.text && i < std::min(one.parts.numbers.size(), other.parts.numbers.size()); ++i) {
      const Number& x = one.parts.numbers[i];
      const Number& y = other.parts.numbers[i];
      if (same_number(x, y)) continue;
      const bool are_integers = !has_format_ && x.is_integer && y.is_integer && x.value != y.value;
      const bool fits = could_be_f32(x) && could_be_f32(y) &&
                        !(value_in(formats::f32, x.value) == value_in(formats::f32, y.value));
      if (readings_.size() > 1 && !are_integers && !fits) readings_.erase(readings_.begin());
      for (Reading& reading : readings_) {
        const Value before = value_in(*reading.format, x.value);
        const Value after = value_in(*reading.format, y.value);
        const Look look = are_integers ? Look::other : look_of(reading, x, y, before, after);
        count(reading.tally[look], one.number, [&] {
          const bool has_bits = !are_integers && before.bits != after.bits;
          return Witness{.got = has_bits ? bits_text(after) : std::string(y.text),
                         .expected = has_bits ? bits_text(before) : std::string(x.text),
                         .text = fmt::format("number {} of line {} is {}, where it was {}", i + 1, one.number,
                                             y.text.substr(0, 60), x.text.substr(0, 60))};
        });
      }
    }
  }

  static Look look_of(Reading& reading, const Number& x, const Number& y, Value before, Value after) {
    Look look = Look::same;
    const std::uint64_t steps = sort_floats(*reading.format, reinterpret_cast<const char*>(&before.bits),
                                            reinterpret_cast<const char*>(&after.bits), 1, &look);
    reading.tally.max_steps = std::max(reading.tally.max_steps.value_or(0), steps);
    // Rounding to a few digits turns the least change into one unit of the last.
    const bool in_last_digit = std::min(x.digits.size(), y.digits.size()) >= 3 && x.is_decimal &&
                               y.is_decimal &&
                               std::abs(x.value - y.value) <= 1.001 * std::min(last_unit(x), last_unit(y));
    if (look == Look::same)
      return std::abs(x.value - y.value) < 0x1p-8 * std::abs(x.value) ? Look::last_digit : Look::gross;
    return look == Look::gross && in_last_digit ? Look::last_digit : look;
  }

  LogReader a_;
  LogReader b_;
  bool has_format_;
  std::vector<Reading> readings_;  // The narrowest that is still possible comes first.
  std::uint64_t lines_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t odd_lines_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace

Comparison compare_logs(const Path& a, const Path& b, const Format* format, const LineFilter& filter) {
  return LogComparer(a, b, format, filter).run();
}

}  // namespace lastbit::drift
