// A result, with what was run to get it.
#pragma once

#include <algorithm>

#include "probes/contraction/formula.h"
#include "probes/engine/probe.h"
#include "reports/model/result.h"
#include "targets/target.h"

namespace lastbit::reproducer {

// Every reproducer has this line in its opening comment, which tells it from a file of the user's.
inline constexpr std::string_view last_words_of_heading =
    "// This exits with status 1 while the finding shows:";

enum class Platform : std::uint8_t { host, cuda, nvrtc, hip };

struct ShownResult {
  const Result& result;
  TargetRecord machine;
  // One of these is null.
  const Probe* probe;
  const Formula* formula;
  // If no plain call reaches the user's function: the source that adapts it, and the operand that its results
  // replace.
  std::string adapter;
  unsigned in_place = 0;

  // The adapter makes up the other lanes itself.
  [[nodiscard]] std::uint64_t lanes() const { return adapter.empty() ? result.lanes.value_or(1) : 1; }
  [[nodiscard]] std::uint64_t lane() const { return adapter.empty() ? result.lane.value_or(0) : 0; }
  [[nodiscard]] bool is_users() const { return probe != nullptr && !probe->is_built_in(); }
  [[nodiscard]] Strings flags() const { return split_words(result.flags.value_or("")); }
  [[nodiscard]] bool has_flag(std::string_view part) const {
    return contains(result.flags.value_or(""), part);
  }
  [[nodiscard]] bool is_by_clang() const {
    return platform() == Platform::hip || contains(machine.compiler, "clang");
  }
  [[nodiscard]] int operands() const {
    return probe != nullptr ? operand_count(probe->specification) : static_cast<int>(formula->variables);
  }
  // nvcc cannot call a function that has no __device__, so the user's goes through NVRTC as it did in the
  // sweep.
  [[nodiscard]] Platform platform() const {
    const Language language = parse_target(result.target).backend->language;
    if (language != Language::cuda) return language == Language::cpp ? Platform::host : Platform::hip;
    return is_users() && machine.compiler.starts_with("NVRTC") ? Platform::nvrtc : Platform::cuda;
  }
};

// The subject, and the function `run(in, out)` that program.h launches.
std::string subject_code(const ShownResult& finding);

struct SourceFile {
  std::string file;  // The program's name, with an ending.
  Strings build;
  std::string command;  // Builds it and runs it.
  std::string text;
};

SourceFile source_of(const ShownResult& finding, const std::string& program);

// Whether the text holds any of the words.
inline bool mentions(const std::string& text, const char* words) {
  return std::ranges::any_of(split_words(words),
                             [&](const std::string& word) { return contains(text, word); });
}

}  // namespace lastbit::reproducer
