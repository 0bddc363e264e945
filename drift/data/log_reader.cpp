#include "drift/data/log_reader.h"

#include "drift/data/number.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 26U;
constexpr std::size_t dialect_sample = std::size_t{1} << 18U;
constexpr std::size_t longest_shown_number = 40;

void drop_incidental(std::string_view text, const Strings& header, LogLine& parts) {
  const std::vector<bool> is_incidental = find_incidental(text, parts.numbers, header);
  std::vector<Number> kept;
  for (std::size_t i = 0; i < parts.numbers.size(); ++i) {
    if (!is_incidental[i]) kept.push_back(std::move(parts.numbers[i]));
  }
  parts.numbers = std::move(kept);
}

}  // namespace

Dialect dialect_of(const Path& log, const LogOptions& options) {
  InputStream input(log);
  Strings lines;
  while (input.bytes_read() < dialect_sample) {
    const std::optional<std::string_view> text = input.line(longest_line);
    if (!text) break;
    std::string line(text->substr(0, dialect_sample));
    if (!trim(line).empty() && !options.filter.drops(line)) lines.push_back(options.filter.masked(line));
  }
  return dialect_of(lines, options.mark);
}

LogReader::LogReader(const Path& log, const LogOptions& options, const Grammar& grammar)
    : input_(log), options_(options), grammar_(grammar) {}

const LogReader::Line* LogReader::peek(std::size_t ahead) {
  while (waiting_.size() <= ahead) {
    const std::optional<std::string_view> text = has_ended_ ? std::nullopt : input_.line(longest_line);
    has_ended_ = !text;
    if (!text) return nullptr;
    ++lines_;
    if (!trim(*text).empty()) read_line(*text);
  }
  return &waiting_[ahead];
}

void LogReader::read_line(std::string_view text) {
  const std::string whole(text);
  if (options_.filter.drops(whole)) return count_hidden(whole, {});
  Line& line = waiting_.emplace_back(Line{options_.filter.masked(whole), lines_});
  line.parts = split_line(line.text, grammar_);
  if (line.parts.numbers.empty() && grammar_.dialect.separator != 0 && content_.numbers() == 0)
    header_ = split(line.text, grammar_.dialect.separator);
  line.is_incidental = find_incidental(line.text, line.parts.numbers, header_);
  const Counts shown = count_shown(line);
  if (line.text != whole) count_hidden(whole, shown);
  if (options_.is_results_only) drop_incidental(line.text, header_, line.parts);
  if (options_.is_results_only ? line.parts.numbers.empty() : line.parts.words.empty()) {
    waiting_.pop_back();
    return;
  }
  ++content_.lines;
  all_.add(line.parts.words);
  all_.add("\n");
  for (const Number& number : line.parts.numbers) all_.add(key_of(number));
}

void LogReader::count_hidden(const std::string& whole, Counts shown) {
  LogLine parts = split_line(whole, grammar_);
  const std::size_t all = parts.numbers.size();
  drop_incidental(whole, header_, parts);
  const auto reals = static_cast<std::size_t>(std::ranges::count_if(parts.numbers, &Number::is_real));
  content_.hides_numbers = content_.hides_numbers || all > 0;
  content_.hides_reals = content_.hides_reals || reals > shown.reals;
  content_.hides_incidental = content_.hides_incidental || all - parts.numbers.size() > shown.incidental;
}

LogReader::Counts LogReader::count_shown(const Line& line) {
  const std::vector<Number>& numbers = line.parts.numbers;
  const Counts earlier{content_.reals, content_.incidental};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const bool is_real = numbers[i].is_real();
    if (line.is_incidental[i]) {
      ++content_.incidental;
      incidental_.add(key_of(numbers[i]));
      continue;
    }
    if (options_.is_results_only && is_checksum(line.text, numbers[i])) {
      ++content_.checksums;
      checksums_.add(key_of(numbers[i]));
    }
    ++(is_real ? content_.reals : content_.integers);
    (is_real ? reals_ : integers_).add(key_of(numbers[i]));
    Strings& first = is_real ? content_.first_reals : content_.first_integers;
    if (first.size() < Content::most_listed)
      first.emplace_back(numbers[i].text.substr(0, longest_shown_number));
  }
  return {content_.reals - earlier.reals, content_.incidental - earlier.incidental};
}

LogLine LogReader::reread(const Line& line, Comma preferred) const {
  LogLine parts = split_line(line.text, grammar_, preferred);
  if (options_.is_results_only) drop_incidental(line.text, header_, parts);
  return parts;
}

Content LogReader::content() const {
  Content content = content_;
  content.digest = all_.text();
  content.reals_digest = reals_.text();
  content.integers_digest = integers_.text();
  content.incidental_digest = incidental_.text();
  content.checksums_digest = checksums_.text();
  return content;
}

}  // namespace lastbit::drift
