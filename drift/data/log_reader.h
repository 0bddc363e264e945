// Reads a log into lines, and keeps count of what it holds.
#pragma once

#include <deque>

#include "drift/data/differences.h"
#include "drift/data/digest.h"
#include "drift/data/line_filter.h"
#include "drift/data/log_line.h"
#include "support/input_stream.h"

namespace lastbit::drift {

struct LogOptions {
  const Format* format = nullptr;  // Whose steps count. If it is null, each number's own.
  LineFilter filter;
  DecimalMark mark = DecimalMark::unknown;
  // For text that the user did not ask to compare: timings and progress are left out, and so are lines that
  // hold no other number.
  bool is_results_only = false;
};

// Throws InputError, as does each function of LogReader.
Dialect dialect_of(const Path& log, const LogOptions& options);

class LogReader {
 public:
  // What is made of a line's text. Two logs that have the same line share it. It lives in an arena, with all
  // that it holds, and is never destroyed.
  struct Parsed {
    std::string_view text;
    LogLine parts;
    std::span<const Number> all_numbers;  // With the incidental ones, even if only results are wanted.
    bool is_dropped = false;
    bool hides_numbers = false;  // As in Content.
    bool hides_reals = false;
    bool hides_incidental = false;
  };

  struct Line {
    const Parsed* parsed = nullptr;
    std::uint64_t number = 0;
    std::shared_ptr<const void> memory;  // Of this line and those before it; null if a later line holds it.
    std::string_view text = parsed->text;
    const LogLine& parts = parsed->parts;
    // Of its numbers. With this copy, equal lines are passed without reading what another core wrote.
    std::size_t count = parts.numbers.size();
  };

  LogReader(const Path& log, const LogOptions& options, const Grammar& grammar);

  // Null past the end.
  const Line* peek(std::size_t ahead = 0);
  void pop() {
    waiting_bytes_ -= waiting_.front().text.size();
    waiting_.pop_front();
  }
  // If either has few lines waiting, reads many of both, on all cores. It changes nothing that they give.
  static void read_ahead(LogReader& one, LogReader& other);

  // The line with another reading of its commas.
  [[nodiscard]] LogLine reread(const Line& line, Comma preferred) const;
  // Summarises the lines that have been read so far.
  [[nodiscard]] Content content() const;

 private:
  struct Batch;

  [[nodiscard]] bool may_meet_header() const {
    return grammar_.dialect.separator != 0 && content_.numbers() == 0;
  }
  std::optional<std::string_view> next_text();
  [[nodiscard]] bool is_running_out() const;
  void fetch(Batch& batch, std::size_t side);
  // The result views the text.
  [[nodiscard]] const Parsed& parse(std::string_view whole, std::pmr::memory_resource& arena) const;
  void note_hidden(std::string_view whole, Parsed& line) const;
  // False if the line has nothing to compare.
  bool take(const Parsed& line, std::uint64_t number);
  void count(const Parsed& line);

  InputStream input_;
  const LogOptions& options_;
  Grammar grammar_;
  std::deque<Line> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::array<std::weak_ptr<Batch>, 2> batches_;  // The latest, and the one before.
  Strings header_;
  std::uint64_t lines_ = 0;
  bool has_ended_ = false;
  Content content_;
  Digest all_;
  Digest reals_;
  Digest integers_;
  Digest incidental_;
  Digest checksums_;
};

}  // namespace lastbit::drift
