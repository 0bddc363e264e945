// A sweep on a GPU. The subject summarises each tile, and the checker counts the tiles that their summaries
// settle. The results of the other tiles, and of sets without tiles, go through memory.
#include <algorithm>
#include <bit>

#include "probes/cells/sweeper.h"

namespace lastbit {
namespace {

using kernels::CheckParameters;
using kernels::threads_per_block;

constexpr std::uint32_t most_tiles = 1U << 22;
constexpr std::uint64_t most_inputs = std::uint64_t{1}
                                      << 32U;  // The checker counts from a chunk's start in 32 bits.
constexpr std::uint32_t most_results = 1U << 24;
constexpr std::size_t key_count = std::size_t{kernels::most_strips} * kernels::cell_count;

struct Checker {
  Checker(Device& device, Compiler& compiler, bool is_wide)
      : module(device.load(compiler.compile(checker_source(is_wide)))) {}

  std::unique_ptr<Module> module;
  Kernel make_inputs = module->kernel("make_inputs");
  Kernel make_tiles = module->kernel("make_tiles");
  Kernel check_results = module->kernel("check_results");
  Kernel check_runs = module->kernel("check_runs");
  Kernel check_tiles = module->kernel("check_tiles");
  Kernel gather = module->kernel("gather");
};

class DeviceSweeper final : public Sweeper {
 public:
  DeviceSweeper(Device& device, Compiler& compiler) : device_(device), compiler_(compiler) {}

  Counted sweep(const Subject& subject, const kernels::Problem& problem, const InputSet& inputs,
                IndexRange range, Heartbeat& heartbeat) override {
    {
      const TimeoutScope untimed(heartbeat, false);
      checker_ =
          &checkers_.try_emplace(problem.is_wide(), device_, compiler_, problem.is_wide()).first->second;
    }
    CheckParameters p{.problem = problem,
                      .inputs = upload(inputs),
                      .spacing = 1,
                      .length = range.tile_in(inputs),
                      .tile_count = static_cast<unsigned*>(tile_count_.get()),
                      .a = a_.get(),
                      .b = b_.get(),
                      .results = results_.get(),
                      .summaries = static_cast<kernels::TileSummary*>(results_.get()),
                      .strip_shift = static_cast<unsigned>(std::countr_zero(strip_width(inputs))),
                      .first_strip = range.begin / strip_width(inputs),
                      .tally = static_cast<kernels::DeviceTally*>(tally_.get()),
                      .counts = static_cast<kernels::U64*>(counts_.get()),
                      .keys = static_cast<unsigned*>(keys_.get()),
                      .gathered = static_cast<kernels::KeyCount*>(results_.get())};
    device_.fill(p.tally, 0, sizeof *p.tally);
    if (!std::exchange(are_counts_zero_, false)) device_.fill(p.counts, 0, key_count * sizeof *p.counts);
    const std::uint64_t chunk =
        p.length == 0 ? most_results : std::min(std::uint64_t{most_tiles} * p.length, most_inputs);
    for (p.start = range.begin; p.start < range.end; p.start += chunk) {
      const std::uint64_t size = std::min<std::uint64_t>(chunk, range.end - p.start);
      if (p.length == 0) {
        check_each(subject, p, static_cast<std::uint32_t>(size));
        device_.wait();
      } else {
        check_by_tile(subject, p, static_cast<std::uint32_t>(size / p.length), heartbeat);
      }
      heartbeat.advance(size);
    }
    return gathered(p);
  }

 private:
  Counted gathered(CheckParameters p) {
    const std::vector<kernels::U64> head = device_.download<kernels::U64>(p.tally, 2);
    Counted counted{.digest = head[0]};
    std::map<kernels::Cell, CellCount> cells;
    for (std::uint64_t left = head[1]; left > 0; left -= p.count, p.keys += p.count) {
      p.count = std::min<std::uint64_t>(left, most_results / 4);
      checker_->gather.launch(grid_for(p.count), p);
      for (const auto& [key, count, least_inverted] :
           device_.download<kernels::KeyCount>(p.gathered, p.count)) {
        const auto cell = static_cast<kernels::Cell>(key % kernels::cell_count);
        counted.strips.push_back({p.first_strip + (key / kernels::cell_count), cell, count});
        cells.try_emplace(cell, CellCount{cell, 0, ~least_inverted}).first->second.count += count;
      }
    }
    are_counts_zero_ = true;
    for (const auto& [cell, count] : cells) counted.cells.push_back(count);
    std::ranges::sort(counted.cells, {}, &CellCount::least_index);
    return counted;
  }

  kernels::Inputs upload(const InputSet& inputs) {
    const std::size_t segment_bytes = inputs.segments.size() * sizeof(kernels::Segment);
    const std::size_t offset_bytes = inputs.offsets.size() * sizeof(kernels::U64);
    if (segment_bytes + offset_bytes > table_bytes_) {
      table_bytes_ = 2 * (segment_bytes + offset_bytes);
      tables_ = device_.allocate(table_bytes_);
    }
    auto* const segments = static_cast<kernels::Segment*>(tables_.get());
    auto* const offsets = reinterpret_cast<kernels::U64*>(segments + inputs.segments.size());
    device_.copy_in(segments, inputs.segments.data(), segment_bytes);
    device_.copy_in(offsets, inputs.offsets.data(), offset_bytes);
    kernels::Inputs view = inputs.view();
    view.segments = segments;
    view.offsets = offsets;
    return view;
  }

  [[nodiscard]] Grid grid_for(std::uint32_t items) const {
    const std::uint32_t needed = (items + threads_per_block - 1) / threads_per_block;
    return {std::min(needed, device_.info().units * 8), threads_per_block};
  }

  void check_each(const Subject& subject, CheckParameters p, std::uint32_t count) {
    p.count = count;
    (p.tiles == nullptr ? checker_->make_inputs : checker_->make_tiles).launch(grid_for(count), p);
    subject.launch(grid_for(count), {{p.a, p.b}, results_.get(), count});
    if (p.tiles == nullptr) return checker_->check_results.launch(grid_for(count), p);
    checker_->check_runs.launch(grid_for(count / kernels::map_block), p);
  }

  void check_by_tile(const Subject& subject, CheckParameters p, std::uint32_t tiles, Heartbeat& heartbeat) {
    p.count = tiles;
    p.spacing = p.length;
    checker_->make_inputs.launch(grid_for(tiles), p);
    subject.summarise({(tiles + threads_per_block - 1) / threads_per_block, threads_per_block},
                      {{p.a, p.b}, results_.get(), tiles}, p.length);

    p.tiles = static_cast<unsigned*>(tiles_.get());
    device_.fill(p.tile_count, 0, sizeof(unsigned));
    checker_->check_tiles.launch(grid_for(tiles), p);

    const std::uint32_t batch = most_results * (p.problem.is_wide() ? 1 : 2) / p.length;
    for (std::uint32_t left = device_.download<unsigned>(p.tile_count, 1).front(); left > 0;) {
      const std::uint32_t taken = std::min(left, batch);
      check_each(subject, p, taken * p.length);
      p.tiles += taken;
      left -= taken;
      ++heartbeat.beats;
    }
  }

  Device& device_;
  Compiler& compiler_;
  std::map<bool, Checker> checkers_;
  const Checker* checker_ = nullptr;
  Buffer a_ = device_.allocate(most_results * sizeof(kernels::U64));
  Buffer b_ = device_.allocate(most_results * sizeof(kernels::U64));
  // Holds the summaries too, which are done with by the time that single results are needed.
  Buffer results_ = device_.allocate(most_results * sizeof(kernels::U64));
  static_assert(most_tiles * sizeof(kernels::TileSummary) <= most_results * sizeof(kernels::U64));
  Buffer tiles_ = device_.allocate(most_tiles * sizeof(unsigned));
  Buffer tile_count_ = device_.allocate(sizeof(unsigned));
  Buffer tally_ = device_.allocate(sizeof(kernels::DeviceTally));
  Buffer counts_ = device_.allocate(key_count * sizeof(kernels::U64));
  Buffer keys_ = device_.allocate(key_count * sizeof(unsigned));
  bool are_counts_zero_ = false;
  Buffer tables_ = device_.allocate(0);
  std::size_t table_bytes_ = 0;
};

}  // namespace

Source checker_source(bool is_wide) {
  return {.text = std::string("#define LASTBIT_WORD ") + (is_wide ? "U64" : "U32") +
                  "\n#include <probes/kernels/checker.cu>\n",
          .include_folders = probe_include_folders()};
}

std::unique_ptr<Sweeper> make_device_sweeper(Device& device, Compiler& compiler) {
  return std::make_unique<DeviceSweeper>(device, compiler);
}

}  // namespace lastbit
