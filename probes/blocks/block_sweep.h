// Runs a quantizer on a set of blocks.
#pragma once

#include "probes/kernels/blocks.h"
#include "subjects/rows/row_subject.h"

namespace lastbit {

// One block with its results, in the host's memory.
struct SeenBlock {
  std::vector<Value> elements;
  Value scale;
  std::vector<Value> codes;
  kernels::U32 faults = 0;
  std::array<kernels::U32, kernels::block_fault_count> places{};
};

class BlockSweep {
 public:
  // The set is "all", "edges" or "random".
  BlockSweep(Target& target, const RowRule& rule, BlockSubject& subject, const std::string& set,
             std::uint64_t seed);

  // Finds on a sample which ways the subject follows, and then runs the whole set.
  kernels::BlockTotals run(Heartbeat& heartbeat);
  SeenBlock block_at(std::uint64_t index);

  [[nodiscard]] std::uint64_t size() const {
    return ((problem_.finite_blocks + step_ - 1) / step_) + problem_.special_blocks();
  }
  [[nodiscard]] const kernels::BlockProblem& problem() const { return problem_; }

 private:
  // The parameters point into these.
  struct Fetched {
    std::vector<char> blocks;
    std::vector<char> scales;
    std::vector<kernels::U8> codes;
  };

  kernels::BlockParameters quantize(std::uint64_t start, std::uint64_t step, std::uint32_t count);
  kernels::BlockParameters fetch(kernels::BlockParameters p, Fetched& fetched) const;
  void choose_ways();

  Target& target_;
  Device& device_;
  RowRule rule_;
  BlockSubject& subject_;
  std::uint64_t step_ = 1;
  std::uint32_t chunk_;
  std::vector<kernels::CodeTable> tables_;
  std::vector<kernels::U32> firsts_;
  kernels::BlockProblem problem_{};  // With the host's tables.
  std::unique_ptr<Module> module_;
  std::vector<Buffer> buffers_;  // The blocks, the tables and the firsts.
};

// Fills in the result.
void check_quantizer(Result& result, const RowRule& rule, BlockSweep& sweep, Heartbeat& heartbeat);

}  // namespace lastbit
