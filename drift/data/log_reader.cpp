#include "drift/data/log_reader.h"

#include "drift/data/number.h"
#include "support/hash.h"
#include "support/parallel.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 26U;
constexpr std::size_t dialect_sample = std::size_t{1} << 18U;
constexpr std::size_t longest_shown_number = 40;
constexpr std::size_t batch_lines = 4096;
constexpr std::size_t batch_bytes = std::size_t{1} << 20U;

using Arena = std::pmr::monotonic_buffer_resource;

template <class T>
std::span<const T> copy_into(std::pmr::memory_resource& arena, std::span<const T> items) {
  T* const copy = std::pmr::polymorphic_allocator<T>(&arena).allocate(items.size());
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return {copy, items.size()};
}

std::string_view copy_text(std::pmr::memory_resource& arena, std::string_view text) {
  return {copy_into<char>(arena, text).data(), text.size()};
}

void drop_incidental(LogLine& line) {
  std::erase_if(line.numbers, [](const Number& number) { return number.is_incidental; });
}

}  // namespace

// Lines of both logs that are parsed together.
struct LogReader::Batch {
  static constexpr std::size_t parts = 32;
  static constexpr std::size_t slots = 8 * batch_lines;

  struct Entry {
    std::string_view text;
    std::uint64_t number = 0;
    std::size_t slot = 0;
    const Entry* twin = nullptr;  // An equal line of the first log.
    const Parsed* parsed = nullptr;
  };
  // One thread writes to each.
  struct alignas(64) Memory {
    Arena arena{std::size_t{1} << 16U};
  };
  struct Side : Memory {
    std::vector<Entry> lines;
  };

  std::array<Side, 2> sides;
  std::array<Memory, parts> parsed;
  std::array<std::uint16_t, slots> first_by_slot{};
};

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

std::optional<std::string_view> LogReader::next_text() {
  while (!has_ended_) {
    const std::optional<std::string_view> text = input_.line(longest_line);
    has_ended_ = !text;
    ++lines_;
    if (text && !trim(*text).empty()) return text;
  }
  return std::nullopt;
}

const LogReader::Line* LogReader::peek(std::size_t ahead) {
  while (waiting_.size() <= ahead) {
    const std::optional<std::string_view> read = next_text();
    if (!read) return nullptr;
    const auto arena = std::make_shared<Arena>();
    const std::string_view text = copy_text(*arena, *read);
    const Parsed* line = &parse(text, *arena);
    if (may_meet_header() && !line->is_dropped && line->all_numbers.empty()) {
      header_ = split(line->text, grammar_.dialect.separator);
      line = &parse(text, *arena);
    }
    if (take(*line, lines_)) waiting_.back().memory = arena;
  }
  return &waiting_[ahead];
}

bool LogReader::is_running_out() const {
  return !has_ended_ && waiting_.size() < batch_lines / 8 && waiting_bytes_ < batch_bytes / 8;
}

void LogReader::fetch(Batch& batch, std::size_t side) {
  Batch::Side& own = batch.sides.at(side);
  own.lines.reserve(batch_lines);
  for (std::size_t bytes = waiting_bytes_;
       waiting_.size() + own.lines.size() < batch_lines && bytes < batch_bytes;) {
    const std::optional<std::string_view> text = next_text();
    if (!text) break;
    const std::size_t slot = short_hash_of(*text) % Batch::slots;
    if (side == 0) batch.first_by_slot[slot] = static_cast<std::uint16_t>(own.lines.size());
    own.lines.push_back({copy_text(own.arena, *text), lines_, slot});
    bytes += text->size();
  }
}

void LogReader::read_ahead(LogReader& one, LogReader& other) {
  if ((!one.is_running_out() && !other.is_running_out()) || one.may_meet_header() || other.may_meet_header())
    return;
  // A single waiting line keeps its whole batch, so their number is bounded here.
  if (!one.batches_[1].expired()) return;
  const std::array readers{&one, &other};
  const auto batch = std::make_shared<Batch>();
  one.batches_ = {batch, one.batches_[0]};
  const unsigned threads = available_cores();
  parallel_for(2, threads, [&](std::uint64_t side, unsigned) { readers.at(side)->fetch(*batch, side); });

  const std::vector<Batch::Entry>& first = batch->sides[0].lines;
  const bool may_share = !first.empty() && one.grammar_ == other.grammar_ && one.header_ == other.header_;
  parallel_for(Batch::parts, threads, [&](std::uint64_t part, unsigned) {
    for (const std::size_t side : {0, 1}) {
      std::vector<Batch::Entry>& lines = batch->sides.at(side).lines;
      for (std::size_t i = lines.size() * part / Batch::parts; i < lines.size() * (part + 1) / Batch::parts;
           ++i) {
        Batch::Entry& line = lines[i];
        if (side == 1 && may_share && first[batch->first_by_slot[line.slot]].text == line.text) {
          line.twin = &first[batch->first_by_slot[line.slot]];
        } else {
          line.parsed = &readers.at(side)->parse(line.text, batch->parsed.at(part).arena);
        }
      }
    }
  });

  parallel_for(2, threads, [&](std::uint64_t side, unsigned) {
    bool has_any = false;
    for (const Batch::Entry& line : batch->sides.at(side).lines)
      has_any =
          readers.at(side)->take(*(line.twin == nullptr ? line : *line.twin).parsed, line.number) || has_any;
    if (has_any) readers.at(side)->waiting_.back().memory = batch;
  });
}

const LogReader::Parsed& LogReader::parse(std::string_view whole, std::pmr::memory_resource& arena) const {
  const bool is_dropped = options_.filter.drops(whole);
  std::string_view text = is_dropped ? "" : whole;
  if (!is_dropped && !options_.filter.is_empty())
    text = copy_text(arena, options_.filter.masked(std::string(whole)));
  Parsed& line = *new (arena.allocate(sizeof(Parsed), alignof(Parsed))) Parsed{
      .text = text, .parts = split_line(text, grammar_, Comma::list, &arena), .is_dropped = is_dropped};
  mark_incidental(text, line.parts.numbers, header_);
  line.all_numbers = line.parts.numbers;
  if (!options_.filter.is_empty() && text != whole) note_hidden(whole, line);
  if (options_.is_results_only) {
    line.all_numbers = copy_into(arena, line.all_numbers);
    drop_incidental(line.parts);
  }
  return line;
}

void LogReader::note_hidden(std::string_view whole, Parsed& line) const {
  std::pmr::vector<Number> all = split_line(whole, grammar_).numbers;
  mark_incidental(whole, all, header_);
  const auto hides = [&](const auto& is_of_kind) {
    return std::ranges::count_if(all, is_of_kind) > std::ranges::count_if(line.all_numbers, is_of_kind);
  };
  line.hides_numbers = !all.empty();
  line.hides_reals = hides([](const Number& number) { return number.is_real() && !number.is_incidental; });
  line.hides_incidental = hides(&Number::is_incidental);
}

bool LogReader::take(const Parsed& line, std::uint64_t number) {
  count(line);
  if (options_.is_results_only ? line.parts.numbers.empty() : line.parts.words.empty()) return false;
  ++content_.lines;
  all_.add(line.parts.words);
  all_.add("\n");
  for (const Number& own : line.parts.numbers) add_key(all_, own);
  waiting_bytes_ += line.text.size();
  waiting_.push_back({&line, number});
  return true;
}

void LogReader::count(const Parsed& line) {
  content_.hides_numbers = content_.hides_numbers || line.hides_numbers;
  content_.hides_reals = content_.hides_reals || line.hides_reals;
  content_.hides_incidental = content_.hides_incidental || line.hides_incidental;
  for (const Number& number : line.all_numbers) {
    if (number.is_incidental) {
      ++content_.incidental;
      add_key(incidental_, number);
      continue;
    }
    if (options_.is_results_only && is_checksum(line.text, number)) {
      ++content_.checksums;
      add_key(checksums_, number);
    }
    const bool is_real = number.is_real();
    ++(is_real ? content_.reals : content_.integers);
    add_key(is_real ? reals_ : integers_, number);
    Strings& first = is_real ? content_.first_reals : content_.first_integers;
    if (first.size() < Content::most_listed) first.emplace_back(number.text.substr(0, longest_shown_number));
  }
}

LogLine LogReader::reread(const Line& line, Comma preferred) const {
  LogLine parts = split_line(line.text, grammar_, preferred);
  if (options_.is_results_only) {
    mark_incidental(line.text, parts.numbers, header_);
    drop_incidental(parts);
  }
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
