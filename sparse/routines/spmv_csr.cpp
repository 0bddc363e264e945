// SpMV on compressed rows and columns, and the division of rows among blocks.
#include "sparse/routines/families.h"

namespace lastbit::sparse {
namespace {

const std::string csr_kernels = "sparse/kernels/spmv_csr.h";
constexpr int piece_length = 128;

struct Method {
  bool has_blocks;    // Otherwise rows are put in bins by length.
  int longest_whole;  // A longer row is split into pieces.
  bool adds_pieces;   // By atomics, rather than in a second launch.
};
constexpr Method stream{true, tile, false};
constexpr Method adaptive{true, 256, true};
constexpr Method binned{false, 256, true};
constexpr int longest_for_one_thread = 8;

struct Division {
  std::vector<Piece> pieces;
  std::vector<Piece> split_rows;  // Each with the run of slots that its pieces have.
  std::vector<RowBlock> blocks;
  std::vector<int> listed_rows;
  int slots = 0;
};

Division divide(const std::vector<int>& offsets, const Method& method) {
  Division division;
  bool block_is_open = false;
  for (int row = 0; row + 1 < std::ssize(offsets); ++row) {
    const int first = offsets[row];
    const int length = offsets[row + 1] - first;
    if (length > method.longest_whole) {
      const int first_slot = division.slots;
      for (int k = first; k < first + length; k += piece_length)
        division.pieces.push_back({row, k, std::min(k + piece_length, first + length), division.slots++});
      division.split_rows.push_back({row, first_slot, division.slots});
      block_is_open = false;
    } else if (method.has_blocks) {
      if (!block_is_open || division.blocks.back().entries + length > tile ||
          division.blocks.back().rows == tile)
        division.blocks.push_back({row, 0, first, 0, static_cast<int>(division.listed_rows.size()), 0});
      block_is_open = true;
      RowBlock& block = division.blocks.back();
      ++block.rows;
      block.entries += length;
      if (length > lanes) division.listed_rows.push_back(row);
      block.wides = static_cast<int>(division.listed_rows.size()) - block.first_wide;
    } else if (length > longest_for_one_thread) {
      division.pieces.push_back({row, first, first + length, -1});
    } else {
      division.listed_rows.push_back(row);
    }
  }
  return division;
}

// With `spreads`, each row's products are added to the entries of y that its columns name.
Plan product(Launcher& launcher, const Problem& problem, const DeviceCsr& a, const Method& method,
             bool spreads) {
  const Division division = divide(launcher.device().download<int>(a.offsets.data(), a.rows + 1), method);
  const Array pieces = launcher.upload(division.pieces);
  const Array split_rows = launcher.upload(division.split_rows);
  const Array row_blocks = launcher.upload(division.blocks);
  const Array listed = launcher.upload(division.listed_rows);
  const Array partials = method.adds_pieces || spreads ? Array{} : launcher.reals(division.slots);
  const int slots = spreads ? a.entries() : method.adds_pieces ? division.slots : 0;
  const int blocks = blocks_for(pieces.count, sums_per_block) +
                     (method.has_blocks ? row_blocks.count : blocks_for(listed.count));
  const std::string kernel =
      std::string(method.has_blocks ? "csr_blocks" : "csr_bins") + (spreads ? "_t" : "");

  Plan plan = dense_plan(launcher, problem);
  plan.scratch["the partial sums"] = partials;
  plan.run = [=, &launcher](Plan& own) {
    CsrProduct<void> parameters{a.view(),
                                own.input.data(),
                                own.output.data(),
                                static_cast<Piece*>(pieces.data()),
                                pieces.count,
                                partials.data(),
                                static_cast<RowBlock*>(row_blocks.data()),
                                listed.ints(),
                                listed.count};
    if (slots > 0) launcher.fill(own.output, 0);
    launcher.launch(csr_kernels, kernel, blocks, parameters, own.output, slots);
    if (partials.count == 0) return;
    parameters.pieces = static_cast<Piece*>(split_rows.data());
    parameters.piece_count = split_rows.count;
    launcher.launch(csr_kernels, "csr_finish", blocks_for(split_rows.count, sums_per_block), parameters);
  };
  return plan;
}

auto by_rows(const Method& method) {
  return [method](Launcher& launcher, const Problem& problem) {
    return product(launcher, problem, launcher.upload(problem.a), method, problem.task.transposed);
  };
}

Plan by_columns(Launcher& launcher, const Problem& problem) {
  return product(launcher, problem, to_csc(launcher, launcher.upload(problem.a)), stream,
                 !problem.task.transposed);
}

}  // namespace

std::vector<Routine> spmv_csr_routines() {
  constexpr ProblemKind plain{Operation::multiply};
  constexpr ProblemKind transposed{Operation::multiply, true};
  return {{"spmv.csr.stream", "csr_blocks", plain, by_rows(stream), csr_kernels},
          {"spmv.csr.adaptive", "csr_blocks", plain, by_rows(adaptive), csr_kernels, "spmv.csr.stream"},
          {"spmv.csr.binned", "csr_bins", plain, by_rows(binned), csr_kernels, "spmv.csr.stream"},
          {"spmv.csc", "csr_blocks_t", plain, by_columns, csr_kernels, "spmv.csr.stream"},
          {"spmv.csr.stream.t", "csr_blocks_t", transposed, by_rows(stream), csr_kernels, "spmv.csc.t"},
          {"spmv.csr.adaptive.t", "csr_blocks_t", transposed, by_rows(adaptive), csr_kernels, "spmv.csc.t"},
          {"spmv.csr.binned.t", "csr_bins_t", transposed, by_rows(binned), csr_kernels, "spmv.csc.t"},
          {"spmv.csc.t", "csr_blocks", transposed, by_columns, csr_kernels}};
}

}  // namespace lastbit::sparse
