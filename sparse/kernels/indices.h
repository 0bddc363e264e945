// Scans, sorts and searches of indices, on which conversions and analyses are built.
#pragma once

#include "sparse/kernels/dialect.h"
#include "sparse/kernels/index_parameters.h"
#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

LASTBIT_INLINE int chunks_in(int count) { return (count + chunk - 1) / chunk; }

// The kernels of a scan or a sort give each block a few chunks, so that there are many blocks.
template <class Body>
LASTBIT_INLINE void each_chunk(Block& b, int count, Body body) {
  b.each(least(chunk, chunks_in(count) - (b.index * chunk)), [&](int i) {
    const int own = (b.index * chunk) + i;
    body(own, own * chunk, least((own + 1) * chunk, count));
  });
}

INDEX_KERNEL(scan_chunks, Scan) {
  each_chunk(b, p.count, [&](int own, int first, int last) {
    int sum = 0;
    for (int k = first; k < last; ++k) {
      const int value = p.values[k];
      p.values[k] = sum;
      sum += value;
    }
    p.totals[own] = sum;
  });
}

INDEX_KERNEL(add_totals, Scan) {
  b.each_in(p.count, [&](int k) { p.values[k] += p.totals[k / chunk]; });
}

LASTBIT_INLINE int digit_of(const SortPass& p, int k) { return (p.keys[k] >> p.shift) & (digit_count - 1); }

INDEX_KERNEL(count_digits, SortPass) {
  each_chunk(b, p.count, [&](int own, int first, int last) {
    int counts[digit_count] = {};
    for (int k = first; k < last; ++k) ++counts[digit_of(p, k)];
    for (int digit = 0; digit < digit_count; ++digit)
      p.places[(digit * chunks_in(p.count)) + own] = counts[digit];
  });
}

INDEX_KERNEL(place_digits, SortPass) {
  each_chunk(b, p.count, [&](int own, int first, int last) {
    int next[digit_count];
    for (int digit = 0; digit < digit_count; ++digit)
      next[digit] = p.places[(digit * chunks_in(p.count)) + own];
    for (int k = first; k < last; ++k) {
      const int place = next[digit_of(p, k)]++;
      p.new_keys[place] = p.keys[k];
      p.new_order[place] = p.order == nullptr ? k : p.order[k];
    }
  });
}

// keys[other[i]], or keys[i] if `other` is null, divided by `number`.
INDEX_KERNEL(pick, Mapping) {
  b.each_in(p.count, [&](int i) { p.to[i] = p.keys[p.other == nullptr ? i : p.other[i]] / p.number; });
}

// Negative keys become `number`.
INDEX_KERNEL(replace_negative, Mapping) {
  b.each_in(p.count, [&](int i) { p.to[i] = p.keys[i] < 0 ? p.number : p.keys[i]; });
}

INDEX_KERNEL(offsets_of_keys, Mapping) {
  b.each_in(p.count, [&](int i) { p.to[i] = lower_bound(p.keys, 0, p.key_count, i); });
}

INDEX_KERNEL(keys_of_offsets, Mapping) {
  b.each_in(p.count, [&](int i) { p.to[i] = row_holding(p.keys, 0, p.key_count - 1, i); });
}

// How far the length of row other[i], or of row i, exceeds `number`.
INDEX_KERNEL(excess_lengths, Mapping) {
  b.each_in(p.count, [&](int i) {
    const int row = p.other == nullptr ? i : p.other[i];
    const int length = p.keys[row + 1] - p.keys[row];
    p.to[i] = length - least(length, p.number);
  });
}

INDEX_KERNEL(mark_groups, Grouping) {
  b.each_in(p.count, [&](int k) {
    p.heads[k] = k == 0 || p.rows[k] != p.rows[k - 1] || p.columns[k] != p.columns[k - 1] ? 1 : 0;
  });
}

INDEX_KERNEL(list_groups, Grouping) {
  b.each_in(p.count, [&](int k) {
    const int group = p.heads[k + 1] - 1;
    p.groups[p.order[k]] = group;
    if (k + 1 == p.count) p.starts[group + 1] = p.count;
    if (p.heads[k] != group) return;
    p.starts[group] = k;
    p.group_rows[group] = p.rows[k];
    p.group_columns[group] = p.columns[k];
  });
}

INDEX_KERNEL(expand_products, Expansion) {
  b.each_in(p.count, [&](int term) {
    const int left = row_holding(p.starts, 0, p.entries, term);
    const int right = p.right_offsets[p.left_columns[left]] + term - p.starts[left];
    p.rows[term] = p.left_rows[left];
    p.columns[term] = p.right_columns[right];
    p.lefts[term] = left;
    p.rights[term] = right;
  });
}

INDEX_KERNEL(fold, Folding) {
  b.each_in(p.count, [&](int k) {
    p.lesser[k] = least(p.rows[k], p.columns[k]);
    p.greater[k] = p.rows[k] + p.columns[k] - p.lesser[k];
  });
}

// A level's pivots and rows of U come first, and then its columns of L. Blocks of U wait for their pivot too.
INDEX_KERNEL(give_turns, Folding) {
  b.each_in(p.count, [&](int k) {
    const bool is_late = p.is_blocked != 0 ? p.columns[k] != p.rows[k] : p.columns[k] < p.rows[k];
    p.turns[k] = (2 * p.levels[p.lesser[k]]) + (is_late ? 1 : 0);
  });
}

// i % `number`: the row of each place of an ELL array.
INDEX_KERNEL(remainders, Mapping) {
  b.each_in(p.count, [&](int i) { p.to[i] = i % p.number; });
}

// The row, if `number` is bsr_side, or else the column, of each number in blocks with these keys.
INDEX_KERNEL(spread_blocks, Mapping) {
  b.each_in(p.count, [&](int i) {
    p.to[i] = (p.keys[i / (bsr_side * bsr_side)] * bsr_side) + (i / p.number % bsr_side);
  });
}

// The order within a level varies, and no result depends on it.
INDEX_KERNEL(first_level, Frontier) {
  b.each_in(p.rows, [&](int row) {
    p.levels[row] = 0;
    if (p.waiting[row] == 0) p.queue[Block::fetch_add(&p.wave->queued, 1)] = row;
    if (p.offsets[row + 1] - p.offsets[row] > lanes / 2) p.wave->has_long_lists = 1;
  });
}

LASTBIT_INLINE void release(const Frontier& p, Block& b, int first, int count, int width, int level) {
  b.each(count * width, [&](int i) {
    const int row = p.queue[first + (i / width)];
    for (int k = p.offsets[row] + (i % width); k < p.offsets[row + 1]; k += width) {
      const int dependent = p.indices[k];
      if (dependent == row || Block::fetch_add(p.waiting + dependent, -1) != 1) continue;
      p.queue[Block::fetch_add(&p.wave->queued, 1)] = dependent;
      p.levels[dependent] = level + 1;
    }
  });
}

INDEX_KERNEL(wide_level, Frontier) {
  const int first = p.wave->first + (b.index * sums_per_block);
  release(p, b, first, least(sums_per_block, p.wave->last - first), lanes, p.wave->level);
}

// One block goes on from level to level, until one is empty or too wide for it.
INDEX_KERNEL(narrow_levels, Frontier) {
  Wave& wave = *p.wave;
  const int width = wave.has_long_lists != 0 ? lanes : 1;
  for (;;) {
    b.each(1, [&](int) {
      wave.first = wave.last;
      wave.last = Block::fetch_add(&wave.queued, 0);
      if (wave.first > 0) ++wave.level;
      p.starts[wave.level] = wave.first;
    });
    const int count = wave.last - wave.first;
    if (count == 0 || count > 4 * tile / width) return;
    release(p, b, wave.first, count, width, wave.level);
  }
}

}  // namespace lastbit::sparse
