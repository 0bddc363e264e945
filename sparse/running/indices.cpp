#include "sparse/running/indices.h"

#include "sparse/kernels/index_parameters.h"

namespace lastbit::sparse {

Array mapped(Launcher& launcher, const std::string& kernel, int count, const Array& keys, const Array& other,
             int number) {
  Array to = launcher.ints(count);
  launcher.launch_fixed(index_kernels, kernel, blocks_for(count),
                        Mapping{count, to.ints(), keys.ints(), keys.count, other.ints(), number});
  return to;
}

Array end_to_end(Launcher& launcher, const Array& first, const Array& second) {
  Array both = launcher.ints(first.count + second.count);
  launcher.copy(both, first);
  launcher.copy(both.part(first.count, second.count), second);
  return both;
}

void scan(Launcher& launcher, const Array& values) {
  const Array totals = launcher.ints(blocks_for(values.count, chunk));
  const Scan parameters{values.count, values.ints(), totals.ints()};
  launcher.launch_fixed(index_kernels, "scan_chunks", blocks_for(totals.count, chunk), parameters);
  if (totals.count <= 1) return;
  scan(launcher, totals);
  launcher.launch_fixed(index_kernels, "add_totals", blocks_for(values.count), parameters);
}

Array offsets_of_lengths(Launcher& launcher, const Array& offsets, const Array& rows, int skipped) {
  const int count = rows.memory ? rows.count : offsets.count - 1;
  Array starts = launcher.ints(count + 1);
  launcher.fill(starts, 0);
  launcher.copy(starts, mapped(launcher, "excess_lengths", count, offsets, rows, skipped));
  scan(launcher, starts);
  return starts;
}

Sorted sort_keys(Launcher& launcher, const Array& keys, int limit, const Array& order) {
  const int chunks = blocks_for(keys.count, chunk);
  const Array places = launcher.ints(std::int64_t{chunks} * digit_count);
  Sorted now{keys, order};
  for (int shift = 0; shift == 0 || (std::int64_t{1} << shift) < limit; shift += digit_bits) {
    const Sorted next{launcher.ints(keys.count), launcher.ints(keys.count)};
    const SortPass pass{
        keys.count,       shift, places.ints(), now.keys.ints(), now.order.ints(), next.keys.ints(),
        next.order.ints()};
    launcher.launch_fixed(index_kernels, "count_digits", blocks_for(chunks, chunk), pass);
    scan(launcher, places);
    launcher.launch_fixed(index_kernels, "place_digits", blocks_for(chunks, chunk), pass);
    now = next;
  }
  return now;
}

Array offsets_of(Launcher& launcher, const Array& sorted_rows, int rows) {
  return mapped(launcher, "offsets_of_keys", rows + 1, sorted_rows);
}

Array rows_of(Launcher& launcher, const DeviceCsr& a) {
  return mapped(launcher, "keys_of_offsets", a.entries(), a.offsets);
}

std::pair<DeviceCsr, Array> transposed_structure(Launcher& launcher, const DeviceCsr& a) {
  const Sorted sorted = sort_keys(launcher, a.indices, a.columns);
  return {{a.columns, a.rows, offsets_of(launcher, sorted.keys, a.columns),
           mapped(launcher, "pick", a.entries(), rows_of(launcher, a), sorted.order)},
          sorted.order};
}

Groups group_pairs(Launcher& launcher, const Array& rows, const Array& columns, int row_count,
                   int column_count) {
  const int count = rows.count;
  const Array by_column = sort_keys(launcher, columns, column_count).order;
  const Sorted sorted =
      sort_keys(launcher, mapped(launcher, "pick", count, rows, by_column), row_count, by_column);
  const Array sorted_columns = mapped(launcher, "pick", count, columns, sorted.order);
  const Array heads = launcher.ints(count + 1);
  launcher.fill(heads, 0);
  Grouping grouping{count, sorted.keys.ints(), sorted_columns.ints(), sorted.order.ints(), heads.ints()};
  launcher.launch_fixed(index_kernels, "mark_groups", blocks_for(count), grouping);
  scan(launcher, heads);

  const int distinct = launcher.read(heads, count);
  const Array group_rows = launcher.ints(distinct);
  Groups groups{{row_count, column_count, {}, launcher.ints(distinct)},
                launcher.ints(distinct + 1),
                sorted.order,
                launcher.ints(count)};
  grouping.starts = groups.starts.ints();
  grouping.group_rows = group_rows.ints();
  grouping.group_columns = groups.structure.indices.ints();
  grouping.groups = groups.entries.ints();
  launcher.launch_fixed(index_kernels, "list_groups", blocks_for(count), grouping);
  groups.structure.offsets = offsets_of(launcher, group_rows, row_count);
  return groups;
}

// Kahn's algorithm. Only a wide level takes a launch of its own.
Levels levels_of(Launcher& launcher, const DeviceCsr& triangle, const DeviceCsr& its_transpose) {
  const int rows = triangle.rows;
  Levels levels{launcher.ints(rows), {}, launcher.ints(rows)};
  const Array waiting = mapped(launcher, "excess_lengths", rows, triangle.offsets);
  const Array starts = launcher.ints(rows + 1);
  const Array state = launcher.allocate(1, sizeof(Wave));
  launcher.fill(state, 0);
  const Frontier frontier{rows,
                          its_transpose.offsets.ints(),
                          its_transpose.indices.ints(),
                          waiting.ints(),
                          levels.rows.ints(),
                          levels.of_row.ints(),
                          starts.ints(),
                          static_cast<Wave*>(state.data())};
  launcher.launch_fixed(index_kernels, "first_level", blocks_for(rows), frontier);
  for (;;) {
    launcher.launch_fixed(index_kernels, "narrow_levels", 1, frontier);
    const Wave wave = launcher.device().download<Wave>(state.data(), 1)[0];
    if (wave.first == wave.last) {
      levels.starts = launcher.read(starts.part(0, wave.level + 1));
      return levels;
    }
    launcher.launch_fixed(index_kernels, "wide_level", blocks_for(wave.last - wave.first, sums_per_block),
                          frontier);
  }
}

}  // namespace lastbit::sparse
