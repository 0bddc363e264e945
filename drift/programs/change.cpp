#include "drift/programs/change.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/data/characters.h"
#include "drift/data/digest.h"

namespace lastbit::drift {
namespace {

using Pairs = std::vector<std::pair<OutputName, OutputName>>;

// How sure it is that an output holds results.
enum class Grade : std::uint8_t { nothing, integers, reals };

Grade grade_of(const Content& content) {
  if (content.reals + content.bytes > 0) return Grade::reals;
  return content.integers > 0 ? Grade::integers : Grade::nothing;
}

// A program that appends to a file is judged by what each run added.
std::vector<Comparison> compare_outputs(const Output& a, const Output& b, const DataOptions& options) {
  const MappedFile one(a.copy);
  const MappedFile other(b.copy);
  const std::string_view first = one.bytes();
  const std::string_view second = other.bytes();
  if (a.size_before >= first.size() || b.size_before < first.size() || b.size_before >= second.size() ||
      !second.starts_with(first))
    return compare_written(a.copy, b.copy, options);
  const std::string_view added = second.substr(b.size_before);
  std::string_view added_first = first.substr(a.size_before);
  // The run that made the file may have given it a header.
  if (a.size_before == 0 && added_first.ends_with("\n" + std::string(added))) added_first = added;
  const ScratchFolder scratch;
  const std::string extension = a.copy.extension();
  write_file(scratch.path() / ("a" + extension), added_first);
  write_file(scratch.path() / ("b" + extension), added);
  return compare_written(scratch.path() / ("a" + extension), scratch.path() / ("b" + extension), options);
}

std::string extension_of(std::string name) { return Path(std::move(name)).extension(); }

// Pairs in order the files that only one run wrote, where both runs have equally many with one key.
void pair_by(std::string (*key_of)(std::string), std::array<Strings, 2>& files, Pairs& pairs) {
  std::map<std::string, std::array<Strings, 2>> groups;
  for (const std::size_t side : {0, 1}) {
    for (const std::string& name : std::exchange(files.at(side), {}))
      groups[key_of(name)].at(side).push_back(name);
  }
  for (const auto& [key, group] : groups) {
    if (group[0].size() != group[1].size()) {
      append(files[0], group[0]);
      append(files[1], group[1]);
      continue;
    }
    for (std::size_t i = 0; i < group[0].size(); ++i)
      pairs.push_back({{Channel::found_file, group[0][i]}, {Channel::found_file, group[1][i]}});
  }
}

std::string counts_text(const Content& content) {
  Strings counts;
  if (content.numbers() > 0) counts.push_back(plural(content.numbers(), "number"));
  if (content.bytes > 0) counts.push_back(plural(content.bytes, "byte"));
  return join(counts, " and ");
}

std::string names_text(Strings names) {
  constexpr std::size_t most = 4;
  if (names.size() > most) {
    names[most - 1] = plural(names.size() - most + 1, "other file");
    names.resize(most);
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : join(names, ", ") + " and " + last;
}

class Comparer {
 public:
  Comparer(const RunOutcome& a, const RunOutcome& b, const Program& program)
      : a_(a), b_(b), program_(program) {}

  OutputChange run() {
    std::map<OutputName, Output> all = a_.outputs;
    all.insert(b_.outputs.begin(), b_.outputs.end());
    for (const auto& [name, unused] : all) {
      if (name.is_asked_for()) compare_asked(name);
    }
    asked_ = grade_of(change_.content);
    // Timings are no evidence, unless the user says that they are the results.
    if (program_.outputs.empty() && asked_ == Grade::nothing) {
      change_.content.incidental = 0;
      change_.compared.clear();
    }
    if (program_.outputs.empty() || !change_.has_numbers()) compare_the_rest();
    change_.content.digest = digest_of(digests_);
    change_.may_have_more_files = b_.may_have_more_files && asked_ != Grade::reals;
    std::ranges::stable_partition(change_.parts, &Comparison::numbers_differ);
    return std::move(change_);
  }

 private:
  struct Part {
    OutputName name;
    Comparison comparison;
    bool is_renamed = false;
    bool was_there = false;  // Before the first run.
  };

  static std::vector<Comparison> named(std::vector<Comparison> found, const OutputName& name) {
    for (Comparison& part : found) {
      std::string& subject = part.result.subject;
      subject = subject.empty() ? name.text() : fmt::format("{}, {}", name.text(), subject);
    }
    return found;
  }

  void count(const OutputName& name, const Content& content) {
    change_.content.add(content);
    if (content.numbers() + content.bytes > 0) append_once(change_.compared, name.text());
  }

  void compare_asked(const OutputName& name) {
    std::vector<Comparison> found{{{.verdict = Verdict::fail, .summary = "Only one of the runs wrote it."}}};
    const bool is_in_both = a_.outputs.contains(name) && b_.outputs.contains(name);
    if (is_in_both) found = compare_outputs(a_.outputs.at(name), b_.outputs.at(name), program_.data);
    for (Comparison& part : named(found, name)) {
      append(digests_, {part.result.subject, part.sides[1].digest});
      if (is_in_both && !b_.outputs.at(name).is_stale) count(name, part.sides[1]);
      if (part.result.verdict == Verdict::fail) {
        change_.parts.push_back(std::move(part));
      } else if (part.is_ambiguous) {
        change_.doubts.push_back(std::move(part));
      }
    }
  }

  // A name may hold the time of the run.
  [[nodiscard]] Pairs pair_the_rest() const {
    Pairs pairs;
    std::array<Strings, 2> lone;
    for (const auto& [name, output] : a_.outputs) {
      if (name.is_asked_for() || contains(program_.foreign_files, name.file)) continue;
      if (b_.outputs.contains(name)) {
        pairs.emplace_back(name, name);
      } else {
        lone[0].push_back(name.file);
      }
    }
    for (const auto& [name, output] : b_.outputs) {
      if (!name.is_asked_for() && !a_.outputs.contains(name)) lone[1].push_back(name.file);
    }
    pair_by(without_digits, lone, pairs);
    if (asked_ != Grade::reals) pair_by(extension_of, lone, pairs);
    return pairs;
  }

  void compare_the_rest() {
    DataOptions options = program_.data;
    options.log.is_results_only = true;
    std::vector<Part> parts;
    bool has_reals = asked_ == Grade::reals;
    for (const auto& [own, other] : pair_the_rest()) {
      for (Comparison& part :
           named(compare_outputs(a_.outputs.at(own), b_.outputs.at(other), options), own)) {
        has_reals = has_reals || part.sides[1].reals > 0;
        parts.push_back({own, std::move(part), own != other, a_.outputs.at(own).size_before > 0});
      }
    }
    for (const Part& part : parts) {
      const bool is_text = !part.comparison.sides[1].reals_digest.empty();
      is_text ? judge_text(part, has_reals) : judge_binary(part);
    }
  }

  void note_difference(const Part& part, bool is_sure) {
    if (!part.name.file.empty()) append_once(change_.differing_files, part.name.file);
    (is_sure ? change_.parts : change_.doubts).push_back(part.comparison);
  }

  void judge_binary(const Part& part) {
    const Content& content = part.comparison.sides[1];
    const bool is_array = content.bytes == 0;
    if (part.comparison.result.verdict == Verdict::fail) {
      // Such a file, as TensorBoard's is, usually holds the time as well.
      if (!is_array && part.is_renamed && asked_ == Grade::reals)
        return append_once(change_.passed_over, part.name.text());
      note_difference(part, is_array || asked_ != Grade::reals);
    }
    count(part.name, content);
    digests_.push_back(content.digest);
  }

  // Beside real numbers, integers other than checksums are taken for counts of work, process ids and the
  // like.
  void judge_text(const Part& part, bool has_reals) {
    const Comparison& comparison = part.comparison;
    const Content& before = comparison.sides[0];
    Content content = comparison.sides[1];
    const bool do_reals_differ = before.reals_digest != content.reals_digest;
    const bool do_integers_differ = before.integers_digest != content.integers_digest;
    const bool do_paired_reals_differ = comparison.tally.max_steps.has_value();
    const bool has_more_lines = before.reals != content.reals && !do_paired_reals_differ;
    // Such as predicted classes or token ids.
    const bool is_list_of_integers =
        !part.name.file.empty() && content.reals + content.incidental == 0 && content.integers > 2;
    if (do_reals_differ && (asked_ != Grade::reals || !has_more_lines)) {
      note_difference(part, !has_more_lines && (asked_ != Grade::reals || program_.is_steady));
    } else if (do_integers_differ && !has_reals) {
      const bool may_count_runs = part.was_there && content.integers == 1;
      note_difference(part, asked_ == Grade::nothing && comparison.numbers_differ && !may_count_runs);
    } else if (do_integers_differ && is_list_of_integers) {
      note_difference(part, asked_ != Grade::reals);
    } else if (before.checksums_digest != content.checksums_digest) {
      note_difference(part, false);
    } else if (do_reals_differ || do_integers_differ) {
      append_once(change_.passed_over, part.name.text());
    }
    if (before.incidental_digest != content.incidental_digest) append_once(change_.timed, part.name.text());
    content.incidental = 0;
    const bool takes_integers = !has_reals || is_list_of_integers;
    if (!takes_integers) {
      content.integers = content.checksums;
      content.first_integers.clear();
    }
    count(part.name, content);
    if (content.reals > 0) digests_.push_back(content.reals_digest);
    if (content.integers > 0)
      digests_.push_back(takes_integers ? content.integers_digest : content.checksums_digest);
  }

  const RunOutcome& a_;
  const RunOutcome& b_;
  const Program& program_;
  OutputChange change_;
  Strings digests_;
  Grade asked_ = Grade::nothing;
};

Witness witness_in(const Comparison& part) {
  const Result& result = part.result;
  const auto in_numbers = std::ranges::find_if(
      result.witnesses, [&](const Witness& own) { return own != part.tally[DifferenceKind::words].witness; });
  Witness witness{.text = result.summary};
  if (!result.witnesses.empty())
    witness = in_numbers == result.witnesses.end() ? result.witnesses.front() : *in_numbers;
  witness.text = fmt::format("in {}, {}", result.subject, witness.text);
  return witness;
}

Result doubt_of(const Comparison& part) {
  if (part.is_ambiguous) {
    return {.summary = fmt::format("In {}, {}", part.result.subject, part.result.summary),
            .witnesses = {witness_in(part)}};
  }
  return {
      .summary = fmt::format(
          "Standard output is the same, but something differs that may be a result: {}. If it is one, name "
          "its file with --output, or send it to standard output. If not, hide it with --ignore or --mask, "
          "or give --output - to compare standard output alone.",
          witness_in(part).text),
      .witnesses = {witness_in(part)}};
}

}  // namespace

OutputChange change_between(const RunOutcome& a, const RunOutcome& b, const Program& program) {
  return Comparer(a, b, program).run();
}

bool OutputChange::is_in_numbers() const { return std::ranges::any_of(parts, &Comparison::numbers_differ); }

bool OutputChange::has_numbers() const { return content.numbers() + content.bytes > 0; }

std::uint64_t OutputChange::count(DifferenceKind kind) const {
  std::uint64_t total = 0;
  for (const Comparison& part : parts) total += part.tally[kind].count;
  return total;
}

std::uint64_t OutputChange::max_steps() const {
  std::uint64_t most = 0;
  for (const Comparison& part : parts) most = std::max(most, part.tally.max_steps.value_or(0));
  return most;
}

Witness OutputChange::witness() const { return witness_in(parts.at(0)); }

Result agreement_of(const OutputChange& change, const std::string& who) {
  const Content& content = change.content;
  if (!change.doubts.empty()) return doubt_of(change.doubts.front());
  if (content.lost_its_results())
    return {.summary = fmt::format("What is left of the output is the same, but {}", hidden_results_text)};
  if (!change.has_numbers()) {
    return {
        .summary =
            "The program prints nothing to compare: there are no numbers, other than timings and progress, "
            "on standard output, on standard error or in a file that it was seen to write. Print its "
            "results, or name their file with --output."};
  }
  if (change.may_have_more_files) {
    return {.summary = fmt::format(
                "The {} in {} are the same, but there are too many files here to find all that the program "
                "writes. Name its results with --output; --output - names standard output.",
                counts_text(content), names_text(change.compared))};
  }
  Result result{.verdict = Verdict::pass,
                .summary = fmt::format("{} agree on {}, in {}.", who, counts_text(content),
                                       names_text(change.compared)),
                .checked = content.numbers() + content.bytes,
                .mismatches = 0,
                .digest = content.digest,
                .details = DriftDetails{.compared = change.compared, .numbers = content.first_numbers()}};
  if (content.hides_reals) result.summary += " What --ignore or --mask hides includes other real numbers.";
  if (!change.passed_over.empty()) {
    result.warnings.push_back(fmt::format(
        "Something differs in {} that does not look like a result. If it is one, name its file with "
        "--output, or send it to standard output.",
        names_text(change.passed_over)));
  }
  if (!change.timed.empty()) {
    result.warnings.push_back(
        fmt::format("Numbers that vary in {} were left out, as they look like timings, dates, process ids or "
                    "progress. If "
                    "they are results, name their file with --output, or send them to standard output.",
                    names_text(change.timed)));
  }
  return result;
}

}  // namespace lastbit::drift
