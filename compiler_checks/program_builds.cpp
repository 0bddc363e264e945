#include "compiler_checks/program_builds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace lastbit {
namespace {

// A number, or a checksum in hex. The digits of a name such as "sm_90" or "test1" are none.
bool is_number(std::string word) {
  constexpr std::size_t shortest_checksum = 8;
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  if (word.find_first_of("0123456789") == 0) return true;
  return word == "nan" || word == "inf" ||
         (word.size() >= shortest_checksum &&
          word.find_first_not_of("0123456789abcdef") == std::string::npos);
}

bool holds_a_number(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return true;  // An array, written as it lies in memory.
  const auto ends_word = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if(text, ends_word) - text.begin());
    if (is_number(std::string(text.substr(0, length)))) return true;
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return false;
}

Command in_shell(const std::string& command, const Path& folder, Seconds limit) {
  return {.words = {"sh", "-c", command},
          .folder = folder,
          .environment = {"PWD=" + folder.string()},
          .limit = limit};
}

}  // namespace

ProgramBuilds::ProgramBuilds(const ProgramRequest& request)
    : request_(request), copy_(std::filesystem::current_path()) {}

Strings ProgramBuilds::with_given(const Strings& flags) const {
  return joined(request_.options.flags, flags);
}

const ProgramOutcome& ProgramBuilds::with_exactly(const Strings& flags) {
  if (!outcomes_.contains(flags)) outcomes_[flags] = build_and_run(flags);
  return outcomes_[flags];
}

const ProgramOutcome& ProgramBuilds::control() {
  if (!control_) control_ = build_and_run(with_given({}));
  return *control_;
}

bool ProgramBuilds::passes_flags_on() {
  return !build(with_given({"--lastbit-no-such-flag"}), copy_.refresh()).succeeded();
}

Finished ProgramBuilds::build(const Strings& flags, const Path& folder) const {
  Command command = in_shell(replaced(request_.build, "{flags}", join_words(flags)), folder, Seconds(3600));
  command.environment.push_back("TMPDIR=" + compilers_files_.path().string());
  return run(command);
}

Strings ProgramBuilds::compared_lines(const Finished& ran) const {
  Strings lines = lines_of(ran.output);
  if (reads_errors()) append(lines, lines_of(ran.errors));
  // A test program fails in this way when its numbers change, and that is worth tracing like any other line.
  if (!ran.succeeded()) lines.push_back(fmt::format("(the program {})", describe_status(ran.status)));
  return lines;
}

ProgramOutcome ProgramBuilds::build_and_run(const Strings& flags) {
  using enum ProgramOutcome::Kind;
  const Path folder = copy_.refresh();
  if (const Finished built = build(flags, folder); !built.succeeded()) {
    return {did_not_build, fmt::format("the build {}: {}", describe_status(built.status),
                                       tail_of(built.output + built.errors))};
  }
  const Command program = in_shell(request_.run, folder, request_.limit);
  const Finished first = run(program);
  if (first.overran)
    return {hung, fmt::format("the program ran past {:g} s or printed over 256 MiB", request_.limit.count())};
  if (!reads_errors_) reads_errors_ = !holds_a_number(first.output) && holds_a_number(first.errors);

  ProgramOutcome outcome{
      .lines = compared_lines(first),
      .has_numbers = holds_a_number(first.output) || (reads_errors() && holds_a_number(first.errors)),
      .errors = tail_of(first.errors)};
  if (!first.succeeded()) outcome.trouble = "the program " + describe_status(first.status);
  // Output that another build has given already is no accident.
  const bool is_known = std::ranges::any_of(
      outcomes_, [&](const auto& other) { return other.second.second_run == outcome.lines; });
  outcome.second_run = is_known ? outcome.lines : compared_lines(run(program));
  return outcome;
}

}  // namespace lastbit
