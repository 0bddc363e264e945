#include "drift/bisect/edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "listings/dataflow.h"
#include "support/files.h"
#include "targets/flag_sets.h"

namespace lastbit::drift {
namespace {

std::string without_comments(std::string line, const Path& file) {
  const bool is_code =
      contains(split_words(".c .cc .cpp .cxx .cu .cuh .h .hh .hpp .hip .inl"), file.extension().string());
  for (std::size_t open = 0; is_code && (open = line.find("/*")) != std::string::npos;)
    line.erase(open, std::min(line.find("*/", open + 2), line.size()) - open + 2);
  if (is_code) line.resize(std::min(line.find("//"), line.size()));
  std::erase_if(line, [&](char c) { return is_code && (c == ' ' || c == '\t'); });
  return line;
}

std::set<std::string> flags_in(std::string line) {
  std::ranges::replace_if(line, [](char c) { return contains("\"'(),;\t>", {&c, 1}); }, ' ');
  std::set<std::string> flags;
  for (const std::string& word : split(replaced(replaced(line, "=-", " -"), ":-", " -"), ' ')) {
    const auto starts = [&](const char* start) { return word.starts_with(start); };
    const auto is_known = [&](CompilerFamily family) {
      return documented_effect(family, {word}) != CauseKind::unknown || expansion_of(family, word).size() > 1;
    };
    if (std::ranges::any_of(std::array{"-ffp-", "-fmad=", "--fmad=", "-mfma", "-march=", "-O"}, starts) ||
        (starts("-") && (is_known(CompilerFamily::clang) || is_known(CompilerFamily::nvidia))))
      flags.insert(word);
  }
  return flags;
}

struct Hunk {
  std::string file;
  long first = 0;
  Strings removed;
  Strings added;
};

void add_hunk(const Hunk& hunk, Edits& edits) {
  const auto place = [&](std::size_t i) {
    return fmt::format("{}:{}", hunk.file, hunk.first + static_cast<long>(i));
  };
  const auto code_of = [&](Strings lines) {
    for (std::string& line : lines) line = without_comments(line, hunk.file);
    return lines;
  };
  const Strings old = code_of(hunk.removed);
  const Strings now = code_of(hunk.added);
  if (join(old, "") == join(now, "")) return;
  const std::size_t known = edits.lines.size();
  const std::set<std::string> old_lines(old.begin(), old.end());
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (!now[i].empty() && !old_lines.contains(now[i])) edits.lines.push_back(place(i));
  }
  if (edits.lines.size() == known) edits.lines.push_back(place(0));
  if (old != hunk.removed || now != hunk.added || Path(hunk.file).extension() == ".md") return;
  const std::set<std::string> before = flags_in(join(old, " "));
  const std::set<std::string> after = flags_in(join(now, " "));
  for (const auto& [verb, own, other] : {std::tuple{"adds", &after, &before}, {"drops", &before, &after}}) {
    for (const std::string& flag : *own) {
      if (other->contains(flag)) continue;
      edits.flags.push_back(fmt::format("{} {} at {}", verb, flag, edits.lines[known]));
      if (edits.first_flag_line.empty()) edits.first_flag_line = edits.lines[known];
    }
  }
}

}  // namespace

std::string Edits::files_text() const {
  Strings files;
  for (const std::string& place : lines) append_once(files, place.substr(0, place.rfind(':')));
  const std::size_t count = files.size();
  files.resize(std::min<std::size_t>(count, 5));
  return fmt::format("{}{}{}", plural(count, "text file"), count == 0 ? "" : ": ", join(files, ", "));
}

Edits read_edits(std::string_view diff) {
  Edits edits;
  Hunk hunk;
  bool is_in_header = false;
  for (const std::string& line : joined(lines_of(diff), {"diff "})) {
    if (line.starts_with("diff ") || line.starts_with("@@ ")) {
      add_hunk(hunk, edits);
      // "@@ -3,2 +4,5 @@"
      hunk = {hunk.file, leading_number(line.substr(line.find('+') + 1))};
      is_in_header = line.starts_with("diff ");
    } else if (is_in_header) {
      if ((line.starts_with("+++ ") || line.starts_with("--- ")) && line.substr(4) != "/dev/null")
        hunk.file = trim(line.substr(4));
    } else if (line.starts_with('+') || line.starts_with('-')) {
      (line[0] == '+' ? hunk.added : hunk.removed).push_back(line.substr(1));
    }
  }
  return edits;
}

}  // namespace lastbit::drift
