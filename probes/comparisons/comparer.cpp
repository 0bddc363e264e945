#include "probes/comparisons/comparer.h"

#include <cstring>

#include "probes/engine/probe.h"
#include "probes/functions/error_tally.h"
#include "support/parallel.h"
#include "support/vectors.h"

namespace lastbit {
namespace {

using kernels::FilterTotals;
using kernels::U64;

constexpr std::uint64_t piece_length = 2048;
constexpr std::uint64_t chunk_length = std::uint64_t{1} << 23U;
constexpr std::uint64_t bytes_of_tiles = std::uint64_t{1} << 29U;

kernels::Encoding encoding_of(const Format& format) {
  return {static_cast<unsigned>(format.bytes()),
          static_cast<unsigned>(format.padding),
          format.is_integer() ? 0 : static_cast<unsigned>(format.fraction_bits),
          format.least_exponent(),
          format.sign_bit(),
          largest(format).magnitude(),
          format.has_infinity() ? infinity(format).magnitude() : 0,
          format.is_integer(),
          format.has_minus_zero()};
}

template <class Word>
LASTBIT_VECTORISED void count_out(void* array, U64 place, U64 count, U64 first, U64 step) {
  Word* const words = static_cast<Word*>(array) + place;
  auto next = static_cast<Word>(first);
  for (U64 i = 0; i < count; ++i, next += static_cast<Word>(step)) words[i] = next;
}

// Fills an array for each operand. The last input is repeated up to a whole block.
void make_operands(const std::array<void*, 3>& arrays, const kernels::DifferenceProblem& problem,
                   const FunctionInputs& inputs, IndexRange range) {
  const unsigned bytes = problem.in.bytes;
  const auto fill =
      bytes == 4
          ? count_out<kernels::U32>
          : (bytes == 2 ? count_out<kernels::U16> : (bytes == 1 ? count_out<kernels::U8> : count_out<U64>));
  for (U64 index = range.begin; index < range.end;) {
    const U64 run = std::min<U64>(inputs.run_from(index), range.end - index);
    const auto [a, b, c] = inputs[index];
    for (unsigned k = 0; k < problem.operands; ++k)
      fill(arrays.at(k), index - range.begin, run, std::array{a, b, c}.at(k),
           k + 1 == problem.operands ? 1 : 0);
    index += run;
  }
  for (unsigned k = 0; k < problem.operands; ++k)
    fill(arrays.at(k), range.size(), -range.size() % kernels::map_block,
         kernels::load(arrays.at(k), bytes, range.size() - 1), 0);
}

std::uint32_t in_whole_blocks(U64 count) { return count + (-count % kernels::map_block); }

struct Piece {
  alignas(64) std::array<std::array<U64, piece_length>, 3> operands{};
  alignas(64) std::array<std::array<U64, piece_length>, 2> results{};
  FilterTotals totals{};
};

LASTBIT_VECTORISED void count_piece(Piece& piece, const kernels::DifferenceProblem& problem,
                                    std::array<const void*, 2> results, IndexRange range) {
  if (std::memcmp(results[0], results[1], range.size() * problem.out.bytes) == 0) return;
  FilterTotals& totals = piece.totals;
  for (U64 i = 0; i < range.size(); ++i) {
    const U64 got = kernels::load(results[0], problem.out.bytes, i);
    const U64 other = kernels::load(results[1], problem.out.bytes, i);
    if (got == other) continue;
    const auto operand = [&](unsigned k) {
      return kernels::load(piece.operands.at(k).data(), problem.in.bytes, i);
    };
    const kernels::Difference difference =
        difference_of(problem, {operand(0), operand(1), operand(2)}, got, other);
    const U64 index = range.begin + i;
    const auto miss = static_cast<std::size_t>(difference.miss);
    const U64 group = operand(0) >> problem.group_shift;
    ++totals.count[miss];
    totals.least_inverted[miss] = std::max(totals.least_inverted[miss], ~index);
    totals.digest += kernels::digest_of_difference(index, got, other);
    if (difference.steps != 0)
      totals.worst[group] = std::max(totals.worst[group], worst_key(difference, index));
    if (difference.miss < Miss::beyond) continue;
    totals.first_wrong[group] = std::max(totals.first_wrong[group], ~index);
    totals.last_wrong[group] = std::max(totals.last_wrong[group], index + 1);
  }
}

// The results of a subject on a GPU or in Python, a chunk at a time.
class Fetcher {
 public:
  Fetcher(const Contender& side, const kernels::DifferenceProblem& problem, U64 length)
      : side_(side),
        problem_(problem),
        stride_(std::size_t{in_whole_blocks(length)} * problem.in.bytes),
        operands_(stride_ * problem.operands, '\0'),
        results_(std::size_t{in_whole_blocks(length)} * problem.out.bytes, '\0') {}

  void fetch(const FunctionInputs& inputs, IndexRange range) {
    parallel_for((range.size() + piece_length - 1) / piece_length, side_.target.threads,
                 [&](U64 piece, unsigned) {
                   char* const first = &operands_[piece * piece_length * problem_.in.bytes];
                   const U64 begin = range.begin + (piece * piece_length);
                   make_operands({first, first + (problem_.operands > 1 ? stride_ : 0),
                                  first + (problem_.operands > 2 ? 2 * stride_ : 0)},
                                 problem_, inputs, {begin, std::min<U64>(begin + piece_length, range.end)});
                 });
    Device& device = *side_.target.device;
    const char* const first = static_cast<const char*>(in_.get());
    device.copy_in(in_.get(), operands_.data(), operands_.size());
    side_.subject.launch(
        {device.info().units * 8, kernels::threads_per_block},
        {{first, first + stride_, first + (2 * stride_)}, out_.get(), in_whole_blocks(range.size())});
    device.copy_out(results_.data(), out_.get(), range.size() * problem_.out.bytes);
  }

  [[nodiscard]] const void* from(U64 place) const { return &results_[place * problem_.out.bytes]; }

 private:
  const Contender& side_;
  const kernels::DifferenceProblem& problem_;
  std::size_t stride_;
  std::string operands_;
  std::string results_;
  Buffer in_ = side_.target.device->allocate(3 * stride_);
  Buffer out_ = side_.target.device->allocate(results_.size());
};

}  // namespace

kernels::DifferenceProblem difference_problem(const ComparisonRule& rule, const kernels::Limit& limit) {
  return {encoding_of(*rule.in), encoding_of(*rule.out), static_cast<unsigned>(rule.operands),
          static_cast<unsigned>(std::max(rule.in->width() - 9, 0)), limit};
}

Source differences_source() {
  return {.text = "#include <probes/kernels/differences.cu>\n", .include_folders = probe_include_folders()};
}

FilterTotals Comparer::compare_on_host(const FunctionInputs& inputs, IndexRange range) {
  const unsigned threads = range.size() > 16 * piece_length ? sides_[0]->target.threads : 1;
  std::vector<Piece> pieces(threads);
  std::array<std::optional<Fetcher>, 2> fetchers;
  for (const unsigned k : {0, 1}) {
    if (!sides_.at(k)->target.device->info().is_host || sides_.at(k)->subject.signature().batch != 0)
      fetchers.at(k).emplace(*sides_.at(k), problem_, std::min(chunk_length, range.size()));
  }
  for (U64 start = range.begin; start < range.end; start += chunk_length) {
    const IndexRange chunk{start, std::min<U64>(start + chunk_length, range.end)};
    for (std::optional<Fetcher>& fetcher : fetchers) {
      if (fetcher) fetcher->fetch(inputs, chunk);
    }
    constexpr U64 task_length = 16 * piece_length;
    parallel_for((chunk.size() + task_length - 1) / task_length, threads, [&](U64 task, unsigned thread) {
      Piece& piece = pieces[thread];
      auto& [a, b, c] = piece.operands;
      const IndexRange share{start + (task * task_length),
                             std::min<U64>(start + ((task + 1) * task_length), chunk.end)};
      for (U64 begin = share.begin; begin < share.end; begin += piece_length) {
        const IndexRange own{begin, std::min<U64>(begin + piece_length, share.end)};
        make_operands({a.data(), b.data(), c.data()}, problem_, inputs, own);
        std::array<const void*, 2> results{};
        for (const unsigned k : {0, 1}) {
          const std::optional<Fetcher>& fetcher = fetchers.at(k);
          if (!fetcher)
            sides_.at(k)->subject.launch(
                {},
                {{a.data(), b.data(), c.data()}, piece.results.at(k).data(), in_whole_blocks(own.size())});
          results.at(k) = fetcher ? fetcher->from(begin - start) : piece.results.at(k).data();
        }
        count_piece(piece, problem_, results, own);
      }
      heartbeat_.advance(share.size());
    });
  }
  FilterTotals totals{};
  for (const Piece& piece : pieces) add_totals(totals, piece.totals);
  return totals;
}

// The other subject stores its results, and this one compares its own with them before they leave its
// registers.
FilterTotals Comparer::compare_tiles(std::uint32_t start, IndexRange range) {
  Target& target = sides_[0]->target;
  Device& device = *target.device;
  const U64 chunk = bytes_of_tiles / std::max(problem_.out.bytes, 2U);
  if (!counter_) {
    counter_ = device.load(target.compiler->compile(differences_source()));
    for (const U64 bytes : {U64{bytes_of_tiles}, U64{bytes_of_tiles}, chunk / 32, U64{sizeof(FilterTotals)}})
      buffers_.push_back(device.allocate(bytes));
  }
  const Kernel count = counter_->kernel("count_differences");
  auto* const marks = static_cast<kernels::U32*>(buffers_[2].get());
  auto* const totals = static_cast<FilterTotals*>(buffers_[3].get());
  device.fill(totals, 0, sizeof *totals);
  for (U64 done = 0, length = 0; done < range.size(); done += length) {
    length = std::min(chunk, range.size() - done);
    const Grid grid{static_cast<std::uint32_t>(length / kernels::enumerated_tile),
                    kernels::threads_per_block};
    const auto first = static_cast<std::uint32_t>(start + done);
    sides_[1]->subject.enumerate(grid, {first, 0, buffers_[1].get()});
    sides_[0]->subject.enumerate(grid, {first, 0, buffers_[0].get(), buffers_[1].get(), marks});
    count.launch(
        grid, kernels::DifferenceParameters{problem_, first, static_cast<std::uint32_t>(range.begin + done),
                                            buffers_[0].get(), buffers_[1].get(), marks, totals});
    if (done / chunk % 4 == 3) device.wait();
    heartbeat_.advance(length);
  }
  return device.download<FilterTotals>(totals, 1).front();
}

FilterTotals Comparer::compare(const FunctionInputs& inputs, IndexRange range) {
  constexpr U64 tile = kernels::enumerated_tile;
  const bool has_tiles = inputs.is_exhaustive() && &sides_[0]->target == &sides_[1]->target &&
                         (problem_.operands == 1 || inputs.domain().empty()) &&
                         sides_[0]->subject.can_enumerate() && sides_[1]->subject.can_enumerate();
  if (!has_tiles) return compare_on_host(inputs, range);
  FilterTotals totals{};
  for (U64 index = range.begin, run = 0; index < range.end; index += run) {
    run = std::min<U64>(inputs.domain().empty() ? range.size() : inputs.run_from(index), range.end - index);
    const U64 start = inputs.packed(index);
    const bool is_tiled = start % tile == 0 && run >= tile;
    run = is_tiled ? run - (run % tile) : std::min(run, tile - (start % tile));
    add_totals(totals, is_tiled ? compare_tiles(start, {index, index + run})
                                : compare_on_host(inputs, {index, index + run}));
  }
  return totals;
}

}  // namespace lastbit
