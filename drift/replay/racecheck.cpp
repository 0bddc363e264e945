#include "drift/replay/racecheck.h"

#include <re2/re2.h>

#include "drift/recording/kernel_code.h"
#include "drift/replay/stage.h"
#include "listings/sass_text.h"
#include "support/errors.h"
#include "support/worker.h"
#include "targets/cuda/toolkit.h"

namespace lastbit::drift {
namespace {

void launch_once(const Path& snapshot, const Path& aids, std::uint32_t most_clusters) {
  Stage stage(snapshot, aids);
  Snapshot::Configuration& configuration = stage.snapshot.configuration;
  for (std::size_t axis = 0; most_clusters != 0 && axis < 3; ++axis) {
    std::uint32_t& blocks = configuration.shape.grid.at(axis);
    blocks = std::min(blocks, most_clusters * std::max(configuration.cluster.at(axis), 1U));
  }
  stage.run(ReplayGpu::load(stage.cubin, stage.snapshot.symbol));
}

// The tool gives the innermost line, which may be in a library's header.
std::map<std::uint64_t, std::string> lines_of_shared_accesses(std::string_view sass) {
  std::map<std::uint64_t, std::string> lines;
  sass::for_each_section(sass, [&](const sass::Section& section) {
    for (const sass::Line& line : section.lines) {
      if (contains(Strings{"LDS", "LDSM", "STS", "STSM", "ATOMS", "LDGSTS", "LD", "ST"}, line.opcode))
        lines[line.address] = users_line(line.locations);
    }
  });
  return lines;
}

}  // namespace

std::vector<Race> read_races(std::string_view report, std::string_view sass) {
  static const RE2 pattern(
      R"((Race reported between|and) (Read|Write) access at .*?(?:\+|\b)0x([0-9a-f]{1,8})\b(?: in (.+?:\d+))?)");
  std::map<std::uint64_t, std::string> lines = lines_of_shared_accesses(sass);
  std::vector<Race> races;
  std::optional<Race> first;
  for (const std::string& line : lines_of(report)) {
    std::string opening;
    std::string access;
    std::string place;
    std::uint64_t offset = 0;
    if (!RE2::PartialMatch(line, pattern, &opening, &access, RE2::Hex(&offset), &place)) continue;
    if (!lines[offset].empty()) place = lines[offset];
    const std::string text = fmt::format("the {} at {}", access == "Read" ? "read" : "write",
                                         place.empty() ? fmt::format("offset {:#x}", offset) : place);
    if (opening != "and") {
      first = contains(line, "Error:") ? std::optional(Race{text, place}) : std::nullopt;
    } else if (first) {
      races.push_back({first->text + " and " + text, access == "Read" ? place : first->location});
    }
  }
  return races;
}

std::optional<std::vector<Race>> racecheck(const Path& snapshot, const Path& aids, std::string_view sass) {
  const std::optional<Path> tool = find_toolkit_program("compute-sanitizer");
  if (!tool) return std::nullopt;
  const ScratchFolder scratch;
  const auto check = [&](std::uint32_t most_clusters) {
    return run({.words = joined({*tool, "--tool", "racecheck", "--racecheck-report", "analysis"},
                                command_for({named<launch_once>, snapshot, aids, most_clusters},
                                            scratch.path() / "work")),
                .limit = Seconds(20)});
  };
  const Finished whole = check(0);
  std::vector<Race> races = read_races(whole.output, sass);
  // A few blocks can show a race, but cannot show that there is none. A kernel that knows how many there are
  // would do other work.
  if (races.empty() && whole.overran && !read_sass_effects(sass).reads_grid_size)
    races = read_races(check(2).output, sass);
  if (races.empty() && (!whole.succeeded() || !contains(whole.output, " (0 errors"))) return std::nullopt;
  return races;
}

}  // namespace lastbit::drift
