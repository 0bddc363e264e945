// A sweep on a GPU. The subject summarises each tile, and the checker counts the tiles that their summaries
// settle. The other tiles, and sets without tiles, go through memory one result at a time.
#include <algorithm>

#include "probes/cells/sweeper.h"

namespace lastbit {
namespace {

using kernels::CheckParameters;
using kernels::threads_per_block;

constexpr std::uint32_t most_tiles = 1U << 22;
constexpr std::uint32_t most_results = 1U << 24;

class DeviceSweeper final : public Sweeper {
 public:
  DeviceSweeper(Device& device, Compiler& compiler)
      : device_(device), checker_(device.load(compiler.compile(checker_source()))) {}

  Counted sweep(const Subject& subject, const kernels::Problem& problem, const InputSet& inputs,
                IndexRange range, Heartbeat& heartbeat) override {
    CheckParameters p{.problem = problem,
                      .inputs = upload(inputs),
                      .spacing = 1,
                      .length = range.tile_in(inputs),
                      .tile_count = static_cast<unsigned*>(tile_count_.get()),
                      .a = a_.get(),
                      .b = b_.get(),
                      .results = results_.get(),
                      .summaries = static_cast<kernels::TileSummary*>(results_.get()),
                      .tally = static_cast<kernels::CellCounts*>(tally_.get())};
    device_.fill(p.tally, 0, sizeof(kernels::CellCounts));
    const std::uint64_t chunk = p.length == 0 ? most_results : std::uint64_t{most_tiles} * p.length;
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
    device_.copy_out(host_tally_.get(), p.tally, sizeof(kernels::CellCounts));
    return {.cells = counted_cells(*host_tally_), .digest = host_tally_->digest};
  }

 private:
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
    make_inputs_.launch(grid_for(count), p);
    subject.launch(grid_for(count), {{p.a, p.b}, results_.get(), count});
    (p.problem.is_wide() ? check_results_64_ : check_results_32_).launch(grid_for(count), p);
  }

  void check_by_tile(const Subject& subject, CheckParameters p, std::uint32_t tiles, Heartbeat& heartbeat) {
    p.count = tiles;
    p.spacing = p.length;
    make_inputs_.launch(grid_for(tiles), p);
    subject.summarise({(tiles + threads_per_block - 1) / threads_per_block, threads_per_block},
                      {{p.a, p.b}, results_.get(), tiles}, p.length);

    p.tiles = static_cast<unsigned*>(tiles_.get());
    device_.fill(p.tile_count, 0, sizeof(unsigned));
    (p.problem.is_wide() ? check_tiles_64_ : check_tiles_32_).launch(grid_for(tiles), p);

    const std::uint32_t batch = most_results / p.length;
    for (std::uint32_t left = device_.download<unsigned>(p.tile_count, 1).front(); left > 0;) {
      const std::uint32_t taken = std::min(left, batch);
      check_each(subject, p, taken * p.length);
      p.tiles += taken;
      left -= taken;
      ++heartbeat.beats;
    }
  }

  Device& device_;
  std::unique_ptr<Module> checker_;
  Kernel make_inputs_ = checker_->kernel("make_inputs");
  Kernel check_results_32_ = checker_->kernel("check_results_32");
  Kernel check_results_64_ = checker_->kernel("check_results_64");
  Kernel check_tiles_32_ = checker_->kernel("check_tiles_32");
  Kernel check_tiles_64_ = checker_->kernel("check_tiles_64");
  Buffer a_ = device_.allocate(most_results * sizeof(kernels::U64));
  Buffer b_ = device_.allocate(most_results * sizeof(kernels::U64));
  // Holds the summaries too, which are done with by the time that single results are needed.
  Buffer results_ = device_.allocate(most_results * sizeof(kernels::U64));
  static_assert(most_tiles * sizeof(kernels::TileSummary) <= most_results * sizeof(kernels::U64));
  Buffer tiles_ = device_.allocate(most_tiles * sizeof(unsigned));
  Buffer tile_count_ = device_.allocate(sizeof(unsigned));
  Buffer tally_ = device_.allocate(sizeof(kernels::CellCounts));
  Buffer tables_ = device_.allocate(0);
  std::size_t table_bytes_ = 0;
  std::unique_ptr<kernels::CellCounts> host_tally_ = std::make_unique<kernels::CellCounts>();
};

}  // namespace

Source checker_source() {
  return {.text = "#include <probes/kernels/checker.cu>\n", .include_folders = probe_include_folders()};
}

std::unique_ptr<Sweeper> make_device_sweeper(Device& device, Compiler& compiler) {
  return std::make_unique<DeviceSweeper>(device, compiler);
}

}  // namespace lastbit
