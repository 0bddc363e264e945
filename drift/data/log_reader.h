// Reads a log a line at a time, and keeps count of what it holds.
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
  struct Line {
    std::string text;
    std::uint64_t number = 0;
    LogLine parts;                    // It views the text, so a Line never moves.
    std::vector<bool> is_incidental;  // For each number of the text.
  };

  LogReader(const Path& log, const LogOptions& options, const Grammar& grammar);

  // Null past the end.
  const Line* peek(std::size_t ahead = 0);
  void pop() { waiting_.pop_front(); }

  // The line with another reading of its commas.
  [[nodiscard]] LogLine reread(const Line& line, Comma preferred) const;
  // Summarises the lines that have been read so far.
  [[nodiscard]] Content content() const;

 private:
  struct Counts {
    std::uint64_t reals = 0;
    std::uint64_t incidental = 0;
  };

  void read_line(std::string_view text);
  Counts count_shown(const Line& line);
  void count_hidden(const std::string& whole, Counts shown);

  InputStream input_;
  const LogOptions& options_;
  Grammar grammar_;
  std::deque<Line> waiting_;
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
