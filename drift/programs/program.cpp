#include "drift/programs/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "support/hash.h"

namespace lastbit::drift {
namespace {

namespace fs = std::filesystem;

using Times = std::map<std::string, fs::file_time_type>;

Times times_of(const Program& program, const std::string& output) {
  Times times;
  std::error_code ignored;
  const Path root = program.command.folder / output;
  if (fs::is_regular_file(root, ignored)) times[output] = fs::last_write_time(root, ignored);
  for (const auto& entry : fs::recursive_directory_iterator(root, ignored)) {
    if (entry.is_regular_file(ignored))
      times[output / entry.path().lexically_relative(root)] = entry.last_write_time(ignored);
  }
  return times;
}

std::string name_text(const std::string& name) { return name.empty() ? "standard output" : name; }

}  // namespace

std::string trouble_of(const Finished& finished, const Command& command) {
  if (finished.succeeded()) return "";
  if (!finished.overran) return describe_status(finished.status);
  if (finished.output.size() + finished.errors.size() >= output_limit)
    return "printed over 256 MiB, and was stopped";
  return fmt::format("ran past its --timeout of {:g} s, and was stopped as hung", command.limit.count());
}

void require_runnable(const Command& command) {
  const std::string& name = command.words.at(0);
  if (find_program(name)) return;
  std::error_code ignored;
  std::string why = contains(name, "/") ? "there is no such file" : "it is not on PATH";
  if (fs::exists(name, ignored))
    why = contains(name, "/") ? "it is not an executable file"
                              : fmt::format("it is not on PATH; try ./{}", name);
  throw InputError(fmt::format("cannot run '{}': {}", name, why));
}

Outcome run_program(const Program& program, const Strings& environment) {
  std::vector<Times> before;
  for (const std::string& output : program.outputs) before.push_back(times_of(program, output));
  Command command = program.command;
  append(command.environment, environment);
  const Finished finished = run(command);
  Outcome outcome{
      trouble_of(finished, command), {}, std::make_shared<ScratchFolder>(), hash_of(finished.errors)};
  if (!outcome.trouble.empty()) {
    const std::string last_words = tail_of(trim(finished.errors).empty() ? finished.output : finished.errors);
    if (!last_words.empty())
      outcome.trouble += "; it last printed: " +
                         last_words.substr(last_words.size() - std::min<std::size_t>(last_words.size(), 600));
    return outcome;
  }
  write_file(outcome.files[""] = outcome.folder->path() / "output", finished.output);
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    // The user's files are never removed, so one that this run left alone is known by its time.
    const Times now = times_of(program, program.outputs[i]);
    if (now == before[i])
      outcome.trouble = fmt::format("did not write '{}', which --output names", program.outputs[i]);
    for (const auto& [name, time] : now) {
      const Path copy =
          outcome.folder->path() / fmt::format("{}{}", outcome.files.size(), Path(name).extension().string());
      std::error_code error;
      if (!fs::copy_file(program.command.folder / name, copy, fs::copy_options::overwrite_existing, error))
        throw InputError(fmt::format("cannot keep a copy of '{}': {}", name, error.message()));
      outcome.files[name] = copy;
    }
  }
  return outcome;
}

Change change_between(const Outcome& a, const Outcome& b, const Program& program) {
  Change change;
  std::map<std::string, Path> all = a.files;
  all.insert(b.files.begin(), b.files.end());
  for (const auto& [name, unused] : all) {
    std::vector<Comparison> found{{{.verdict = Verdict::fail, .summary = "Only one of the runs wrote it."}}};
    if (a.files.contains(name) && b.files.contains(name))
      found = compare_written(a.files.at(name), b.files.at(name), program.data);
    for (Comparison& part : found) {
      Result& result = part.result;
      change.has_content = change.has_content || result.verdict != Verdict::inconclusive;
      result.subject = name_text(name) + (result.subject.empty() ? "" : ", " + result.subject);
      if (result.verdict == Verdict::fail) change.parts.push_back(std::move(part));
    }
  }
  std::ranges::stable_partition(change.parts, &Comparison::numbers_differ);
  return change;
}

bool Change::is_in_numbers() const { return std::ranges::any_of(parts, &Comparison::numbers_differ); }

std::uint64_t Change::count(Look look) const {
  std::uint64_t total = 0;
  for (const Comparison& part : parts) total += part.tally[look].count;
  return total;
}

std::uint64_t Change::max_steps() const {
  std::uint64_t most = 0;
  for (const Comparison& part : parts) most = std::max(most, part.tally.max_steps.value_or(0));
  return most;
}

Witness Change::witness() const {
  const Result& result = parts.at(0).result;
  const auto in_numbers = std::ranges::find_if(
      result.witnesses, [&](const Witness& own) { return own != parts[0].tally[Look::words].witness; });
  Witness witness{.text = result.summary};
  if (!result.witnesses.empty())
    witness = in_numbers == result.witnesses.end() ? result.witnesses.front() : *in_numbers;
  witness.text = fmt::format("in {}, {}", result.subject, witness.text);
  return witness;
}

}  // namespace lastbit::drift
