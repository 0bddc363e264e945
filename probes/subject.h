// Compiles probes into subjects, and runs a subject on a few chosen inputs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probes/engine/probe.h"
#include "probes/kernels/inputs.h"
#include "support/worker.h"
#include "targets/compiler.h"
#include "targets/device.h"

namespace lastbit {

// The folder from which "probes/kernels/adapter.h" can be included.
const Path& probe_sources_root();

// That, and the one for <lastbit/lastbit.h>.
std::vector<Path> probe_include_folders();

// Several subjects share one binary, since reading the vendor's headers is most of a compilation.
struct SharedBinary {
  std::string bytes;
  std::unique_ptr<Module> module;  // Loaded on first use.
};

struct CompiledProbe {
  std::shared_ptr<SharedBinary> binary;  // Null if it did not compile.
  std::size_t index = 0;                 // Within the binary.
  std::string failure;
};

// One for each probe. If the user's function does not compile, throws InputError.
std::vector<CompiledProbe> compile_probes(Compiler& compiler, const std::vector<Probe>& probes,
                                          const Strings& flags, unsigned threads, Heartbeat& heartbeat);

// A subject on a device, with the lane under test.
struct Subject {
  Kernel map;
  std::optional<Kernel> summarise;  // On a GPU, or a model of one.
  unsigned lane_count = 1;
  unsigned lane = 0;
};

Subject load_subject(Device& device, const CompiledProbe& compiled);

std::vector<std::uint64_t> run_subject(Device& device, const Subject& subject,
                                       const kernels::Problem& problem,
                                       const std::vector<kernels::Operands>& inputs);

}  // namespace lastbit
