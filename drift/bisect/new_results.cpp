#include "drift/bisect/new_results.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "support/errors.h"

namespace lastbit::drift {
namespace {

// Beyond them, outputs are still compared line by line.
constexpr std::size_t most_printed = std::size_t{1} << 20U;

struct Printed {
  std::size_t key;
  std::size_t wording;  // A hash of the words of its line.
  double value;
  double last_unit;
  bool is_real;
};

void read_printed(const Path& log, const LogOptions& options, bool takes_integers,
                  std::vector<Printed>& all) {
  const Dialect dialect = dialect_of(log, options);
  LogReader reader(log, options, grammar_of(dialect, dialect));
  const std::hash<std::string_view> hash;
  for (; reader.peek() != nullptr && all.size() < most_printed; reader.pop()) {
    const LogLine& line = reader.peek()->parts;
    const std::size_t wording = hash(line.words);
    for (const Number& number : line.numbers) {
      if (takes_integers || number.is_real())
        all.push_back({hash(key_of(number)), wording, number.value, number.last_unit(), number.is_real()});
    }
  }
}

std::vector<Printed> printed_in(const RunOutcome& outcome, const Program& program) {
  LogOptions options = program.data.log;
  options.is_results_only = true;
  std::vector<Printed> all;
  bool has_asked_numbers = false;
  for (const auto& [name, output] : outcome.outputs) {
    if (!name.is_asked_for() && has_asked_numbers && !program.outputs.empty()) break;
    try {
      if (DataFile(output.copy, program.data.type.has_value()).kind == FileKind::text)
        read_printed(output.copy, options, name.is_asked_for() || !has_asked_numbers, all);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its bytes are compared.
    }
    has_asked_numbers = has_asked_numbers || (name.is_asked_for() && !all.empty());
  }
  return all;
}

std::unordered_map<std::size_t, std::size_t> counts_of(const std::vector<Printed>& all) {
  std::unordered_map<std::size_t, std::size_t> counts;
  for (const Printed& number : all) ++counts[number.key];
  return counts;
}

std::vector<Printed> only_in(std::vector<Printed> own, const std::vector<Printed>& others) {
  std::unordered_map<std::size_t, std::size_t> left = counts_of(others);
  std::erase_if(own, [&](const Printed& number) {
    std::size_t& partners = left[number.key];
    if (partners == 0) return false;
    --partners;
    return true;
  });
  return own;
}

// The new numbers that most surely stand in for old ones, rather than being additions: real numbers before
// integers, and those in a line with the same words before the rest.
std::vector<Printed> replacements(const std::vector<Printed>& gone, const std::vector<Printed>& fresh) {
  std::unordered_set<std::size_t> wordings;
  std::unordered_set<std::size_t> real_wordings;
  for (const Printed& number : gone) {
    wordings.insert(number.wording);
    if (number.is_real) real_wordings.insert(number.wording);
  }
  const auto rank_of = [&](const Printed& number) {
    const bool has_partner = wordings.contains(number.wording);
    if (real_wordings.contains(number.wording) || (has_partner && number.is_real)) return 0;
    if (number.is_real && !real_wordings.empty()) return 1;
    return has_partner ? 2 : 3;
  };
  if (gone.empty() || fresh.empty()) return {};
  const int best = rank_of(std::ranges::min(fresh, {}, rank_of));
  std::vector<Printed> chosen;
  std::ranges::copy_if(fresh, std::back_inserter(chosen),
                       [&](const Printed& own) { return rank_of(own) == best; });
  return chosen;
}

// Whether one is the other printed with fewer digits, as 0.123 is of 0.12346.
bool is_rounding_of(const Printed& a, const Printed& b) {
  return a.last_unit != b.last_unit &&
         std::abs(a.value - b.value) <= 0.501 * std::max(a.last_unit, b.last_unit);
}

bool is_array(const Comparison& part) {
  return part.sides[1].reals_digest.empty() && part.tally.differing() > 0;
}

}  // namespace

NewResults::NewResults(const RunOutcome& before, const RunOutcome& after, const Program& program)
    : before_(&before), after_(&after), program_(&program) {
  const OutputChange change = change_between(before, after, program);
  if (!change) return;
  is_in_numbers_ = change.is_in_numbers();
  for (const Comparison& part : change.parts) {
    if (is_array(part)) arrays_.push_back(part.result.subject);
  }
  const std::vector<Printed> old = printed_in(before, program);
  const std::vector<Printed> now = printed_in(after, program);
  const std::vector<Printed> gone = only_in(old, now);
  const std::vector<Printed> fresh = only_in(now, old);
  is_reformatting_ = arrays_.empty() && std::ranges::equal(gone, fresh, is_rounding_of);
  std::unordered_map<std::size_t, std::size_t> counts = counts_of(now);
  for (const Printed& number : replacements(gone, fresh))
    numbers_.push_back({number.key, counts[number.key]});
}

NewResults NewResults::shared_with(const RunOutcome& outcome) const {
  NewResults shared = *this;
  if (!numbers_.empty()) {
    std::unordered_map<std::size_t, std::size_t> counts = counts_of(printed_in(outcome, *program_));
    std::erase_if(shared.numbers_, [&](const Mark& mark) { return counts[mark.key] < mark.count; });
  }
  if (arrays_.empty()) return shared;
  for (const Comparison& part : change_between(*after_, outcome, *program_).parts) {
    const std::string& name = part.result.subject;
    std::erase_if(shared.arrays_,
                  [&](const std::string& own) { return own == name || own.starts_with(name + ", "); });
  }
  return shared;
}

bool NewResults::are_all_in(const RunOutcome& outcome) const {
  if (are_values()) {
    const NewResults shared = shared_with(outcome);
    return shared.numbers_.size() == numbers_.size() && shared.arrays_.size() == arrays_.size();
  }
  const OutputChange rest = change_between(outcome, *after_, *program_);
  if (!is_in_numbers_) return !rest;
  return !rest.is_in_numbers() && change_between(*before_, outcome, *program_).is_in_numbers();
}

std::size_t count_results(const RunOutcome& outcome, const Program& program) {
  return printed_in(outcome, program).size();
}

bool have_same_numbers(const RunOutcome& a, const RunOutcome& b, const Program& program) {
  const std::vector<Printed> own = printed_in(a, program);
  return !own.empty() && own.size() < most_printed && !change_between(a, b, program).is_in_numbers() &&
         std::ranges::equal(own, printed_in(b, program), {}, &Printed::key, &Printed::key);
}

}  // namespace lastbit::drift
