// Runs a program with the recorder inside it.
#pragma once

#include <set>
#include "drift/programs/change.h"
#include "drift/programs/program.h"
#include "drift/recording/recording.h"

namespace lastbit::drift {

// What new allocations hold at first: those with these ids are filled with `byte`, and the rest with zeros.
// The id 0 is shared memory.
struct Fill {
  std::uint8_t byte = 0;
  std::uint32_t first = 0;
  std::uint32_t last = UINT32_MAX;
};

// Both ends are included.
struct RecordedRange {
  std::string unit;  // "steps" or "launches"; empty for the whole run.
  std::uint64_t first = 0;
  std::uint64_t last = UINT32_MAX;
};

// Each is "FIRST:LAST", "FIRST:", ":LAST", "ONE" or empty. Throws InputError.
RecordedRange recorded_range(const std::string& steps, const std::string& launches);

struct RecorderOptions {
  Fill fill;
  // Launches whose inputs are saved: the checksum of a symbol and Event::call, and then Event::round.
  std::map<std::pair<std::uint64_t, Index>, std::uint32_t> snapshots;
  Path snapshot_folder;
  bool is_light = false;  // See settings::is_light.
  RecordedRange range;
};

struct Recorded {
  RunOutcome outcome;
  Recording recording;
};

class Injector {
 public:
  Injector();

  // Why nothing can be recorded on this machine; empty if it can.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // Has later recordings follow the pointers in each buffer in which this one saw addresses. They wait for
  // the launches that use those. False if there is no such buffer that is not followed already.
  bool follow_stored_pointers(const Recording& recording);
  void forget_stored_pointers() { tables_.clear(); }
  // With drift/recorder/aids.cu, compiled for each architecture.
  [[nodiscard]] const Path& cubins() const { return cubins_.path(); }

  // Writes the recording to `file`, however the program ends. `run` takes the variables to add to its
  // environment, and returns what went wrong.
  void record(const Path& file, const Strings& words, const RecorderOptions& options,
              const std::function<std::string(const Strings&)>& run) const;
  // The same for a program that keeps its streams, at the least cost.
  void record(const Path& file, const Command& command, const RecordedRange& range) const;
  // Records a run into a scratch folder.
  [[nodiscard]] Recorded record(const Program& program, const RecorderOptions& options = {}) const;

 private:
  [[nodiscard]] Strings environment(const Path& file, const RecorderOptions& options) const;

  ScratchFolder cubins_;
  std::set<std::pair<std::uint64_t, std::uint32_t>> tables_;
  std::string problem_;
};

// Why a recording holds nothing, to follow "The program ".
std::string why_empty(const Recording& recording, const Injector& injector);

// The folder with the source files that lastbit puts into other programs.
Path injected_sources();

}  // namespace lastbit::drift
