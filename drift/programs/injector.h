// Runs a program with the recorder inside it.
#pragma once

#include "drift/programs/change.h"
#include "drift/programs/program.h"
#include "drift/recording/recording.h"

namespace lastbit::drift {

// What new allocations hold at first: those with these ids are filled with `byte`, and the rest with zeros.
struct Fill {
  std::uint8_t byte = 0;
  std::uint32_t first = 0;
  std::uint32_t last = UINT32_MAX;
};

struct RecorderOptions {
  Fill fill;
  std::vector<std::pair<std::string, Index>> replays;  // A symbol, and how many of its launches come before.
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

  // PyTorch and JAX get an allocator with one allocation for each tensor, unless the user has set theirs up.
  [[nodiscard]] bool changes_allocators() const { return !allocators_.empty(); }
  void keep_allocators() { allocators_.clear(); }

  // Writes the recording to `file`, however the program ends. `run` takes the variables to add to its
  // environment, and returns what went wrong.
  void record(const Path& file, const Strings& words, const RecorderOptions& options,
              const std::function<std::string(const Strings&)>& run) const;
  // Records a run into a scratch folder.
  [[nodiscard]] Recorded record(const Program& program, const RecorderOptions& options = {}) const;

 private:
  [[nodiscard]] Strings environment(const Path& file, const RecorderOptions& options) const;

  ScratchFolder cubins_;
  Strings allocators_;
  std::string problem_;
};

// Why a recording holds nothing, to follow "The program ".
std::string why_empty(const Recording& recording, const Injector& injector);

// Finds out whether a program's output depends on uninitialised memory, and which allocation it reads.

// `zeroed` is a run whose new allocations held zeros, and `noise` is how another such run differed from it.
std::optional<Result> trace_fresh_memory(const Program& program, const Injector& injector,
                                         const Recorded& zeroed, const OutputChange& noise);

// Whether the host receives bytes that nothing wrote. It need not use them.
bool host_receives_fresh_memory(const Program& program, const Injector& injector, const Recorded& zeroed);

}  // namespace lastbit::drift
