#include "drift/bisect/steady_numbers.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/data/characters.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

// Later lines with one wording are judged together.
constexpr std::size_t most_lines_apart = 1000;
constexpr std::size_t longest_quote = 120;

}  // namespace

void SteadyNumbers::read_text(const OutputName& name, const Path& log, const LogOptions& options,
                              Items& items) {
  const Dialect dialect = dialect_of(log, options);
  LogReader reader(log, options, grammar_of(dialect, dialect));
  std::map<Wording, std::size_t> counts;
  for (; reader.peek() != nullptr; reader.pop()) {
    const LogReader::Line& line = *reader.peek();
    if (line.parts.numbers.empty()) continue;
    const Wording wording{without_digits(name.text()), without_digits(std::string(line.parts.words))};
    const std::size_t row = std::min(++counts[wording], most_lines_apart);
    for (std::size_t i = 0; i < line.parts.numbers.size(); ++i) {
      Item& item = items[{wording, row, i}];
      if (item.value.empty()) {
        item = {.output = name.text(),
                .shown = fmt::format("'{}'{}", line.text.substr(0, longest_quote),
                                     row == most_lines_apart ? " and the lines after it" : ""),
                .order = items.size(),
                .is_incidental = line.parts.numbers[i].is_incidental};
      }
      item.value = hash_of(item.value + key_of(line.parts.numbers[i]));
    }
  }
  for (const auto& [wording, count] : counts) {
    Item item = items.at({wording, 1, 0});
    item.value = std::to_string(count);
    item.shown = fmt::format("{} like {}", plural(count, "line"), item.shown);
    items[{wording, 0, 0}] = item;
  }
}

void SteadyNumbers::read(const OutputName& name, const Path& file, const DataOptions& options, Items& items) {
  try {
    if (DataFile(file, options.type.has_value()).kind == FileKind::text)
      return read_text(name, file, options.log, items);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its bytes are compared.
  }
  Item& item = items[{{without_digits(name.text()), ""}, 1, 0}];
  for (const Comparison& part : compare_written(file, file, options))
    item.value = hash_of(item.value + part.sides[1].digest);
  item.output = name.text();
  item.shown = "binary data";
  item.order = items.size();
}

void SteadyNumbers::add(const RunOutcome& run, const Program& program) {
  if (!program.outputs.empty()) return;
  Items now;
  for (const auto& [name, output] : run.outputs) {
    if (!name.is_asked_for() && !contains(program.foreign_files, name.file))
      read(name, output.copy, program.data, now);
  }
  for (const auto& [place, item] : now) wordings_.insert(std::get<Wording>(place));
  if (!std::exchange(has_run_, true)) {
    items_ = std::move(now);
    return;
  }
  std::erase_if(items_, [&](const auto& entry) {
    const auto again = now.find(entry.first);
    return again == now.end() || again->second.value != entry.second.value;
  });
}

std::vector<SteadyNumbers::Item> SteadyNumbers::lacking_in(const SteadyNumbers& other,
                                                           bool is_incidental) const {
  std::vector<Item> lone;
  for (const auto& [place, item] : items_) {
    const auto& [wording, row, column] = place;
    if (row > 0 && item.is_incidental == is_incidental && !other.wordings_.contains(wording))
      lone.push_back(item);
  }
  std::ranges::sort(lone, {}, &Item::order);
  return lone;
}

std::optional<Witness> SteadyNumbers::difference_from(const SteadyNumbers& earlier) const {
  const auto witness = [](const Item& old, const Item& now) {
    return Witness{.got = now.shown,
                   .expected = old.shown,
                   .text = fmt::format("{} has {}, where {} had {}", now.output, now.shown,
                                       old.output == now.output ? "it" : old.output, old.shown)};
  };
  for (const auto& [place, item] : items_) {
    const auto old = earlier.items_.find(place);
    if (old != earlier.items_.end() && old->second.value != item.value) return witness(old->second, item);
  }
  // The same numbers may have moved, or be in other words. A timing may be added or dropped.
  for (const bool is_incidental : {false, true}) {
    const std::vector<Item> gone = earlier.lacking_in(*this, is_incidental);
    const std::vector<Item> fresh = lacking_in(earlier, is_incidental);
    const auto [old, now] = std::ranges::mismatch(gone, fresh, {}, &Item::value, &Item::value);
    if (old != gone.end() && now != fresh.end()) return witness(*old, *now);
    if (is_incidental) break;
    if (old != gone.end())
      return Witness{.expected = old->shown,
                     .text = fmt::format("only the first has {} in {}", old->shown, old->output)};
    if (now != fresh.end())
      return Witness{.got = now->shown,
                     .text = fmt::format("only the second has {} in {}", now->shown, now->output)};
  }
  return std::nullopt;
}

}  // namespace lastbit::drift
