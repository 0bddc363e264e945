// A sweep on the host. Each thread makes a block of inputs, runs the subject on it and sorts the results, all
// within its first-level cache. This file is the host's checker, so no flag of the user's reaches it.
#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

#include "probes/cells/sweeper.h"
#include "probes/engine/host_digest.h"
#include "probes/kernels/cells.h"
#include "probes/kernels/digest.h"
#include "support/parallel.h"
#include "support/vectors.h"

namespace lastbit {
namespace {

using kernels::Cell;
using kernels::Operands;
using kernels::Problem;
using kernels::U16;
using kernels::U32;
using kernels::U64;
using kernels::U8;

constexpr U32 largest_block = 4096;
constexpr U32 block_without_tiles = 1024;
constexpr U64 inputs_a_task = 1U << 16;
constexpr U32 tiles_a_summary = 128;
// The cpu takes no notice of the threads.
constexpr Grid one_block{1, 64};

// Calls body with the array as the type that its elements have.
template <class Body>
void with_type(void* array, U32 bytes, Body body) {
  if (bytes == 1) body(static_cast<U8*>(array));
  if (bytes == 2) body(static_cast<U16*>(array));
  if (bytes == 4) body(static_cast<U32*>(array));
  if (bytes == 8) body(static_cast<U64*>(array));
}

LASTBIT_VECTORISED void fill_run(void* array, U32 bytes, U64 first, U32 step, U32 count) {
  with_type(array, bytes, [&]<class T>(T* values) {
    auto value = static_cast<T>(first);
#pragma GCC unroll 4
    for (U32 i = 0; i < count; ++i, value += static_cast<T>(step)) values[i] = value;
  });
}

LASTBIT_VECTORISED kernels::TileSummary summarise(void* results, U32 bytes, U32 length) {
  kernels::TileSummary summary{};
  with_type(results, bytes, [&]<class T>(const T* got) {
    const auto stride = static_cast<T>(got[2] - got[1]);
    // The first results are taken apart, so that the long loop is whole aligned vectors.
    constexpr U32 head = 32;
    T predicted = got[1];
    T difference = 0;
    for (U32 i = 1; i < head; ++i, predicted += stride) difference |= got[i] ^ predicted;
#pragma GCC unroll 4
    for (U32 i = head; i < length; ++i, predicted += stride) difference |= got[i] ^ predicted;
    summary = {got[0], got[1], stride, difference == 0 ? 1U : 0U};
  });
  return summary;
}

template <class Word>
void widen(void* from, U32 bytes, Word* __restrict to, U32 count) {
  with_type(from, bytes, [&]<class T>(const T* values) {
    for (U32 i = 0; i < count; ++i) to[i] = static_cast<Word>(values[i]);
  });
}

// Inputs rise, so those of one binade are consecutive.
template <class Word>
void sort_casts(const Problem problem, const Word* a, const Word* got, Cell* __restrict cells, U32 count) {
  for (U32 begin = 0, end = 0; begin < count; begin = end) {
    const kernels::Binade<Word> binade = kernels::binade_of(problem, a[begin]);
    const auto shares_binade = [&](Word x) { return kernels::binade_of(problem, x).key == binade.key; };
    end = shares_binade(a[count - 1])
              ? count
              : static_cast<U32>(std::partition_point(a + begin, a + count, shares_binade) - a);
    const kernels::Landmarks<Word> to(problem.out, binade.negative != 0);
    const auto place_at = [&](U32 i) { return kernels::place_of(problem, binade, to, a[i]); };
    const kernels::Place<Word> place = place_at(end - 1);
    if (problem.out.unused != 0) {
      for (U32 i = begin; i < end; ++i)
        cells[i] = kernels::cast_cell(problem, binade, to, place_at(i), a[i], got[i]);
    } else if (kernels::holds_nans(binade)) {
      for (U32 i = begin; i < end; ++i)
        cells[i] = kernels::cast_cell(problem, binade, to, place, a[i], got[i]);
    } else if (const auto second = place_at(std::min(begin + 1, end - 1));
               second.cell == place.cell && second.steps == place.steps) {
      for (U32 i = begin; i < end; ++i) cells[i] = kernels::cell_at(problem.out, to, place, got[i]);
      cells[begin] = kernels::cell_at(problem.out, to, place_at(begin), got[begin]);
    } else {
      for (U32 i = begin; i < end; ++i) cells[i] = kernels::cell_at(problem.out, to, place_at(i), got[i]);
    }
  }
}

struct Block {
  alignas(64) std::array<U64, largest_block> a;
  alignas(64) std::array<U64, largest_block> b;
  alignas(64) std::array<U64, largest_block> results;
  alignas(64) std::array<Cell, largest_block> cells;
};

// The set and the format are copies, so that no store to the block can seem to change them.
LASTBIT_VECTORISED void fill_block(Block& block, const kernels::Inputs inputs, const kernels::Layout format,
                                   U64 index, U32 count, U32 padded) {
  kernels::InputReader reader(inputs, format);
  with_type(block.a.data(), format.bytes, [&]<class T>(T* a) {
    auto* const b = reinterpret_cast<T*>(block.b.data());
    reader.each(index, count, [&](U32 i, Operands x) {
      a[i] = static_cast<T>(x.a);
      b[i] = static_cast<T>(x.b);
    });
    std::fill(a + count, a + padded, a[count - 1]);
    std::fill(b + count, b + padded, b[count - 1]);
  });
}

template <class Word>
void sort_as(const Problem& problem, Block& block, U32 count) {
  alignas(64) std::array<Word, largest_block> a;
  alignas(64) std::array<Word, largest_block> got;
  widen(block.a.data(), problem.in.bytes, a.data(), count);
  widen(block.results.data(), problem.out.bytes, got.data(), count);
  if (problem.operands == 1) return sort_casts(problem, a.data(), got.data(), block.cells.data(), count);
  alignas(64) std::array<Word, largest_block> b;
  widen(block.b.data(), problem.in.bytes, b.data(), count);
  const kernels::Layout format = problem.in;
  for (U32 i = 0; i < count; ++i) block.cells[i] = kernels::minmax_cell(format, a[i], b[i], got[i]);
}

LASTBIT_VECTORISED void sort_into_cells(const Problem& problem, Block& block, U32 count) {
  if (problem.is_wide()) {
    sort_as<U64>(problem, block, count);
  } else {
    sort_as<U32>(problem, block, count);
  }
}

LASTBIT_VECTORISED U32 occurrences(const Cell* cells, U32 count, Cell wanted) {
  U16 found = 0;
#pragma GCC unroll 4
  for (U32 i = 0; i < count; ++i) found += cells[i] == wanted ? 1 : 0;
  return found;
}

struct CellCounts {
  std::array<U64, kernels::cell_count> count;
  std::array<U64, kernels::cell_count> least_inverted;  // The complement of the least index; zero means none.
  U64 digest;
};

std::vector<CellCount> counted_cells(const CellCounts& tally) {
  std::vector<CellCount> cells;
  for (U32 cell = 0; cell < kernels::cell_count; ++cell) {
    if (tally.count[cell] != 0)
      cells.push_back({static_cast<Cell>(cell), tally.count[cell], ~tally.least_inverted[cell]});
  }
  std::ranges::sort(cells, {}, &CellCount::least_index);
  return cells;
}

// One thread's share of a sweep. Its inputs must come in rising order.
class Share {
 public:
  Share(const Subject& subject, const Problem& problem, const InputSet& inputs)
      : subject_(subject), problem_(problem), inputs_(inputs.view()), reader_(inputs_, problem_.in) {}

  void check_tile(U64 index, U32 length) {
    const Operands start = reader_(index);
    const bool pair = problem_.operands == 2;
    fill_run(block_.a.data(), problem_.in.bytes, start.a, pair ? 0 : 1, length);
    if (pair) fill_run(block_.b.data(), problem_.in.bytes, start.b, 1, length);
    run(length);
    const kernels::TileSummary summary = summarise(block_.results.data(), problem_.out.bytes, length);
    tally_.digest +=
        summary.regular != 0 ? kernels::digest_of_tile(index, summary) : digest_of_block(index, length);
    if (!settle(start, summary, index, length)) count_each(index, length);
  }

  // For a subject that summarises its own tiles, as a modelled GPU and a vector register's cast do.
  void check_tiles_by_summary(U64 begin, U64 end, U32 length) {
    const auto count = static_cast<U32>((end - begin) / length);
    std::array<Operands, tiles_a_summary> starts{};
    std::array<kernels::TileSummary, tiles_a_summary> summaries{};
    for (U32 i = 0; i < count; ++i) {
      starts[i] = reader_(begin + (U64{i} * length));
      kernels::store(block_.a.data(), problem_.in.bytes, i, starts[i].a);
      kernels::store(block_.b.data(), problem_.in.bytes, i, starts[i].b);
    }
    subject_.summarise({1, tiles_a_summary}, {{block_.a.data(), block_.b.data()}, summaries.data(), count},
                       length);
    // A cast gives one result for most of its inputs, and such tiles may be settled as one.
    const auto continues = [&](U32 i) {
      const kernels::TileSummary& own = summaries[i];
      return own.regular != 0 && own.stride == 0 && own.second == summaries[0].first &&
             own.first == own.second && starts[i].a == starts[0].a + (U64{i} * length);
    };
    const bool is_one = problem_.operands == 1 && count == tiles_a_summary &&
                        starts[0].a % (end - begin) == 0 &&
                        std::ranges::all_of(std::views::iota(0U, count), continues) &&
                        settle(starts[0], summaries[0], begin, count * length);
    for (U32 i = 0; i < count; ++i) {
      const U64 index = begin + (U64{i} * length);
      if (is_one || settle(starts[i], summaries[i], index, length)) {
        tally_.digest += kernels::digest_of_tile(index, summaries[i]);
      } else {
        check_tile(index, length);
      }
    }
  }

  void check_block(U64 index, U32 count) {
    const U32 padded = (count + kernels::map_block - 1) / kernels::map_block * kernels::map_block;
    fill_block(block_, inputs_, problem_.in, index, count, padded);
    run(padded);
    tally_.digest += digest_of_block(index, count);
    count_each(index, count);
  }

  // Runs a subject whose launches are dear on all the inputs that follow, at once.
  void run_ahead(U64 begin, U64 end, U32 tile) {
    const U32 bytes = problem_.in.bytes;
    const auto count = static_cast<U32>(end - begin);
    for (std::vector<U64>& array : ahead_) array.resize(count + kernels::map_block);
    for (U32 i = 0, length = std::max(tile, 1U); i < count; i += length) {
      const Operands x = reader_(begin + i);
      const auto at = [&](unsigned k) {
        return reinterpret_cast<U8*>(ahead_.at(k).data()) + (U64{i} * bytes);
      };
      fill_run(at(0), bytes, x.a, problem_.operands == 2 ? 0 : 1, length);
      if (problem_.operands == 2) fill_run(at(1), bytes, x.b, 1, length);
    }
    subject_.launch(one_block, {{ahead_[0].data(), ahead_[1].data()}, ahead_[2].data(), count});
    next_ahead_ = reinterpret_cast<const U8*>(ahead_[2].data());
  }

  // The inputs that follow lie in this strip.
  void enter(U64 strip) {
    if (strip != strip_) close_strip();
    strip_ = strip;
  }

  void add_to(CellCounts& total, std::vector<StripCount>& strips) {
    close_strip();
    total.digest += tally_.digest;
    strips.insert(strips.end(), strips_.begin(), strips_.end());
    for (const auto& [cell, count] : seen_) {
      total.count[cell] += count;
      total.least_inverted[cell] = std::max(total.least_inverted[cell], tally_.least_inverted[cell]);
    }
  }

 private:
  void run(U32 count) {
    if (next_ahead_ != nullptr) {
      std::memcpy(block_.results.data(), next_ahead_, U64{count} * problem_.out.bytes);
      next_ahead_ += U64{count} * problem_.out.bytes;
      return;
    }
    subject_.launch(one_block, {{block_.a.data(), block_.b.data()}, block_.results.data(), count});
  }

  [[nodiscard]] U64 digest_of_block(U64 index, U32 count) const {
    return digest_of_results(index, block_.results.data(), problem_.out.bytes, count);
  }

  void add(Cell cell, U64 count, U64 index) {
    if (tally_.count[cell] == 0) {
      tally_.least_inverted[cell] = ~index;
      seen_.emplace_back(cell, 0);
    }
    tally_.count[cell] += count;
  }

  void close_strip() {
    for (auto& [cell, count] : seen_) {
      if (tally_.count[cell] != count) strips_.push_back({strip_, cell, tally_.count[cell] - count});
      count = tally_.count[cell];
    }
  }

  bool settle(Operands start, const kernels::TileSummary& summary, U64 index, U32 length) {
    return problem_.is_wide() ? settle_as<U64>(start, summary, index, length)
                              : settle_as<U32>(start, summary, index, length);
  }

  template <class Word>
  bool settle_as(Operands start, const kernels::TileSummary& summary, U64 index, U32 length) {
    Cell rest = 0;
    if (!kernels::rest_of_tile<Word>(problem_, start, length, summary, rest)) return false;
    add(kernels::cell_of<Word>(problem_, start, summary.first), 1, index);
    add(rest, length - 1, index + 1);
    return true;
  }

  // A block usually has the same few cells as the one before, and those can be counted by vector.
  void count_each(U64 index, U32 count) {
    sort_into_cells(problem_, block_, count);
    add(block_.cells[0], 1, index);
    const Cell* const cells = &block_.cells[1];
    U32 left = count - 1;
    std::erase_if(recent_, [&](Cell cell) {
      const U32 found = left == 0 ? 0 : occurrences(cells, count - 1, cell);
      tally_.count[cell] += found;
      left -= found;
      return found == 0;
    });
    for (const Cell cell : recent_) counted_[cell] = true;
    for (U32 i = 0; left > 0; ++i) {
      const Cell cell = cells[i];
      if (counted_[cell]) continue;
      const U32 found = occurrences(cells + i, count - 1 - i, cell);
      add(cell, found, index + 1 + i);
      left -= found;
      counted_[cell] = true;
      recent_.push_back(cell);
    }
    for (const Cell cell : recent_) counted_[cell] = false;
  }

  const Subject& subject_;
  Problem problem_;
  kernels::Inputs inputs_;
  kernels::InputReader reader_;
  Block block_{};
  std::array<std::vector<U64>, 3> ahead_;
  const U8* next_ahead_ = nullptr;
  CellCounts tally_{};
  std::vector<std::pair<Cell, U64>> seen_;  // Each cell that is not empty, with its count before this strip.
  U64 strip_ = 0;
  std::vector<StripCount> strips_;
  std::vector<Cell> recent_;
  std::array<bool, kernels::cell_count> counted_{};
};

class HostSweeper final : public Sweeper {
 public:
  explicit HostSweeper(unsigned threads) : threads_(threads) {}

  Counted sweep(const Subject& subject, const Problem& problem, const InputSet& inputs, IndexRange range,
                Heartbeat& heartbeat) override {
    const U32 tile = range.tile_in(inputs);
    std::vector<std::unique_ptr<Share>> shares(threads_);
    const bool by_summary = tile != 0 && subject.can_summarise();
    const U64 width = strip_width(inputs);
    const U64 task_size = std::min(width, by_summary ? U64{tiles_a_summary} * tile : inputs_a_task);
    const U64 first_task = range.begin / task_size;
    const U64 tasks = ((range.end + task_size - 1) / task_size) - first_task;
    // Each thread clears a tally of its own, which a small set does not repay.
    const auto threads = static_cast<unsigned>(std::clamp<U64>(range.size() / inputs_a_task, 1, threads_));
    parallel_for(tasks, threads, [&](U64 task, unsigned thread) {
      if (!shares[thread]) shares[thread] = std::make_unique<Share>(subject, problem, inputs);
      Share& share = *shares[thread];
      const U64 begin = std::max<U64>((first_task + task) * task_size, range.begin);
      const U64 end = std::min<U64>((first_task + task + 1) * task_size, range.end);
      share.enter(begin / width);
      if (subject.signature().batch != 0) share.run_ahead(begin, end, tile);
      if (by_summary) {
        share.check_tiles_by_summary(begin, end, tile);
      } else if (tile != 0) {
        for (U64 index = begin; index < end; index += tile) share.check_tile(index, tile);
      } else {
        for (U64 index = begin; index < end; index += block_without_tiles)
          share.check_block(index, static_cast<U32>(std::min<U64>(block_without_tiles, end - index)));
      }
      heartbeat.advance(end - begin);
    });
    const auto total = std::make_unique<CellCounts>();
    Counted counted;
    for (const auto& share : shares) {
      if (share) share->add_to(*total, counted.strips);
    }
    counted.cells = counted_cells(*total);
    counted.digest = total->digest;
    return counted;
  }

 private:
  unsigned threads_;
};

}  // namespace

std::unique_ptr<Sweeper> make_host_sweeper(unsigned threads) {
  return std::make_unique<HostSweeper>(threads);
}

}  // namespace lastbit
