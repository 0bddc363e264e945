// Runs a subject over an input set and counts its results by cell.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "probes/input_sets.h"
#include "probes/kernels/parameters.h"
#include "probes/subject.h"
#include "support/worker.h"
#include "targets/target.h"

namespace lastbit {

struct CellCount {
  kernels::Cell cell = 0;
  std::uint64_t count = 0;
  std::uint64_t least_index = 0;

  bool operator==(const CellCount&) const = default;
};

struct IndexRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  // The set's tile length if the range is whole tiles, else zero.
  [[nodiscard]] std::uint32_t tile_in(const InputSet& inputs) const {
    return inputs.tile != 0 && begin % inputs.tile == 0 && end % inputs.tile == 0 ? inputs.tile : 0;
  }
};

class Sweeper {
 public:
  virtual ~Sweeper() = default;
  // The cells that are not empty, in the order of their least inputs. Advances the pulse by one an input.
  virtual std::vector<CellCount> sweep(const Subject& subject, const kernels::Problem& problem,
                                       const InputSet& inputs, IndexRange range, Pulse& pulse) = 0;
};

std::unique_ptr<Sweeper> make_host_sweeper(unsigned threads);
std::unique_ptr<Sweeper> make_device_sweeper(Device& device, Compiler& compiler);
inline std::unique_ptr<Sweeper> make_sweeper(Target& target) {
  return target.device->info().is_host ? make_host_sweeper(target.threads)
                                       : make_device_sweeper(*target.device, *target.compiler);
}

// The source of the device's checker.
Source checker_source();

std::vector<CellCount> counted_cells(const kernels::Tally& tally);

}  // namespace lastbit
