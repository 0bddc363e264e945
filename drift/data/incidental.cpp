#include "drift/data/number.h"

#include <bitset>
#include <cmath>
#include <ctime>
#include <set>

#include "drift/data/characters.h"
#include "support/hash.h"

namespace lastbit::drift {
namespace {

class Words {
 public:
  explicit Words(std::string_view text) {
    for (const std::string& word : split(text, ' ')) {
      may_hold_.set(slot_of(word));
      all_.insert(word);
    }
  }
  [[nodiscard]] bool contains(std::string_view word) const {
    return !word.empty() && may_hold_[slot_of(word)] && all_.contains(word);
  }

 private:
  static std::size_t slot_of(std::string_view word) {
    return (word.size() % 16 * 1024) + ((word.front() & 31U) * std::size_t{32}) + (word.back() & 31U);
  }

  std::set<std::string, std::less<>> all_;
  std::bitset<std::size_t{16} * 1024> may_hold_;
};

bool is_unit(std::string_view word) {
  static const Words units(
      "s sec secs second seconds ms msec millis milliseconds us usec microseconds ns nanoseconds mins "
      "minutes "
      "hours fps qps mflops gflops tflops kb mb gb kib mib gib user system elapsed maxresident avgresident");
  return units.contains(word);
}

bool is_label(std::string_view word) {
  static const Words labels(
      "times timing timings timer timestamp elapsed took duration wall wallclock latency throughput speedup "
      "date clock pid port rss user sys");
  return labels.contains(word) || word.ends_with("time");
}

// Whether the word may stand between a label and its number, as "total" does in "time total 3".
bool is_filler(std::string_view word) {
  static const Words fillers("taken total used spent is was of in per step epoch iter iteration");
  return fillers.contains(word) || is_unit(word);
}

// "elapsed: ", "step_time=", "forward (ms) ", "\"samples_per_second\": "
bool names_a_timing(std::string_view label) {
  for (int words = 0; words < 3; ++words) {
    const std::string word = lowered(take_last_word(label));
    const Strings parts = split(word, '_');
    if (word.empty()) return false;
    if (std::ranges::any_of(parts, is_label)) return true;
    if (is_unit(parts.back()) && (parts.size() > 1 || label.ends_with('(') || label.ends_with('[')))
      return true;
    if (!is_filler(word) || (!label.ends_with("per ") && word.starts_with("step"))) return false;
  }
  return false;
}

// "ms", " it/s", " tokens/sec"; but not "m/s".
bool starts_with_a_unit(std::string_view text) {
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text.starts_with("µs") || text.starts_with("μs")) return true;
  const std::string word = lowered(leading(text, is_wordy));
  const std::string_view rest = text.substr(word.size());
  // A word before = or : labels the next number, and is not this one's unit.
  if (is_one_of(char_at(rest, 0), "=:")) return false;
  if (is_unit(word)) return true;
  static const Words physical("m km cm mm kg rad deg mol");
  return rest.starts_with('/') && is_unit(lowered(leading(rest.substr(1), is_wordy))) &&
         !physical.contains(word);
}

// Whether the text starts so, where 9 stands for any digit and - for a dash or a slash.
bool has_form(std::string_view text, std::string_view form) {
  return text.size() >= form.size() &&
         std::ranges::equal(text.substr(0, form.size()), form, [](char c, char own) {
           return own == '9' ? is_digit(c) : c == own || (own == '-' && c == '/');
         });
}

// The length of the date or the time of day at the start of the text, if there is one.
std::size_t stamp_length(std::string_view text) {
  if (!is_one_of(char_at(text, leading(text, is_digit).size()), "-/:")) return 0;
  for (const std::string_view form : {"20999999-999999", "9999-99-99", "99-99-9999", "99:99:99,999",
                                      "99:99:99", "9:99:99", "99:99", "9:99"}) {
    if (has_form(text, form)) return form.size();
  }
  return 0;
}

// The seconds since 1970, give or take a month, or that many milliseconds, microseconds or nanoseconds.
bool is_time_now(const Number& number) {
  constexpr double month = 30 * 86400;
  if (!number.is_in_base_ten() || number.last_place > 0 || number.value < 1e9) return false;
  const double seconds = number.value / std::pow(1000, std::floor(std::log10(number.value / 1e9) / 3));
  return std::abs(seconds - static_cast<double>(std::time(nullptr))) < month;
}

bool names_a_month(std::string_view label) {
  static const Words months("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec");
  return months.contains(take_last_word(label));
}

// Whether the number is part of a name, as in "/tmp/run.7xQ" and "worker-12".
bool is_in_a_name(std::string_view label, const Number& number) {
  if (number.is_real() || label.empty()) return false;
  if (number.text.starts_with('-')) return is_letter(label.back());
  return is_one_of(label.back(), "./") && is_letter(char_at(label, label.size() - 2));
}

// The first line of `time -p`.
bool is_real_time(std::string_view line, const Number& number) {
  return line.starts_with("real ") && line.substr(5) == number.text && number.last_place == -2;
}

bool has_progress_bar(std::string_view line) {
  const auto has = [&](std::string_view bar) { return line.find(bar) != std::string_view::npos; };
  return has("%|") || (has("[") && (has("[==") || has("[##"))) || (has("\xe2") && (has("█") || has("━"))) ||
         (has("/") && (has("it/s") || has("s/it")));
}

// What the text before a number says of it. A log repeats its labels, so each thread keeps the latest.
struct Label {
  std::string text;
  bool names_a_timing = false;
  bool names_a_month = false;
};

const Label& label_of(std::string_view text) {
  constexpr std::size_t kept = 1024;
  thread_local std::vector<Label> known(kept);
  Label& label = known[short_hash_of(text) % kept];
  if (label.text != text) label = {std::string(text), names_a_timing(text), names_a_month(text)};
  return label;
}

// A pointer of a 64-bit process has 47 bits.
bool is_address(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits.size() == 12 && is_one_of(digits.front(), "567");
}

}  // namespace

bool is_checksum(std::string_view line, const Number& number) {
  if (number.is_real()) return false;
  static const Words sums("checksum cksum hash crc crc32 md5 sha1 sha256 digest fingerprint");
  static const Words ids("id uuid tid thread commit git address addr ptr pointer");
  const auto start = static_cast<std::size_t>(number.text.data() - line.data());
  std::string_view before = line.substr(0, start);
  const std::string word = lowered(take_last_word(before));
  const std::string label = word.substr(word.rfind('_') + 1);
  if (sums.contains(label)) return true;
  if (number.kind != Number::Kind::code || ids.contains(label)) return false;
  const std::string text = lowered(number.text.substr(sign_length(number.text)));
  if (text.starts_with("0x")) return !is_address(std::string_view(text).substr(2));
  // Digits next to a dash or a slash belong to a UUID or a path.
  const bool is_in_name = is_one_of(char_at(line, start - 1), "-/.") ||
                          is_one_of(char_at(line, start + number.text.size()), "-/");
  return !is_in_name && std::ranges::any_of(text, is_letter);
}

void mark_incidental(std::string_view line, std::span<Number> numbers, const Strings& header) {
  const bool has_bar = has_progress_bar(line);
  std::size_t last_end = 0;
  std::size_t stamp_end = 0;
  for (Number& number : numbers) {
    const auto start = static_cast<std::size_t>(number.text.data() - line.data());
    const std::string_view label = line.substr(last_end, start - last_end);
    last_end = start + number.text.size();
    const std::string_view after = line.substr(last_end);
    // The hour of 2024-01-05T12:00:01 is part of a word.
    const bool is_minutes = label.ends_with(':') && is_digit(char_at(label, label.size() - 2));
    if (const std::size_t length = stamp_length(line.substr(start)); length > 0 && start >= stamp_end)
      stamp_end = start + length;
    const bool is_year = stamp_end > 0 && has_form(number.text, "2099") && number.text.size() == 4;
    const bool is_progress =
        after.starts_with('%') ? has_bar || !number.is_real() : has_bar && !number.is_real();
    const bool is_source_line =
        !number.is_real() && label.ends_with(':') && is_one_of(char_at(after, 0), ":]");
    const Label& own = label_of(label);
    const bool is_named = own.names_a_timing || (own.names_a_month && !number.is_real());
    number.is_incidental = start < stamp_end || is_minutes || is_year || is_progress || is_source_line ||
                           is_in_a_name(label, number) || is_real_time(line, number) || is_named ||
                           is_time_now(number) || starts_with_a_unit(after) ||
                           (number.column < header.size() && label_of(header[number.column]).names_a_timing);
  }
}

}  // namespace lastbit::drift
