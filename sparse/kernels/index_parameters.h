// The parameters of the kernels in indices.h and observation.h.
#pragma once

#include "sparse/kernels/control.h"

namespace lastbit::sparse {

// One item of a scan or a sort takes this many keys in turn.
inline constexpr int chunk = 64;
inline constexpr int digit_bits = 4;
inline constexpr int digit_count = 1 << digit_bits;

// to[i] for each i below `count`, from `keys` and what else the kernel names.
struct Mapping {
  int count;
  int* to;
  const int* keys;
  int key_count;
  const int* other;
  int number;
};

struct Scan {
  int count;
  int* values;
  int* totals;
};

struct SortPass {
  int count;
  int shift;
  int* places;  // For each digit, for each chunk.
  const int* keys;
  const int* order;  // Null at first, when each key is in its own place.
  int* new_keys;
  int* new_order;
};

// Sorted pairs of a row and a column, to be put into groups of equal pairs.
struct Grouping {
  int count;
  const int* rows;
  const int* columns;
  const int* order;
  int* heads;  // 1 where a group starts; then scanned.
  int* starts;
  int* group_rows;
  int* group_columns;
  int* groups;  // Of each pair, in the first order.
};

// Lists the products of two matrices. `starts` is where those of each entry of the left one begin.
struct Expansion {
  int count;
  int entries;
  const int* starts;
  const int* left_rows;
  const int* left_columns;
  const int* right_offsets;
  const int* right_columns;
  int* rows;
  int* columns;
  int* lefts;
  int* rights;
};

// How far the search for levels has come.
struct Wave {
  int queued;
  int level;  // The rows of this one are in queue[first] up to queue[last].
  int first;
  int last;
  int has_long_lists;  // Many rows depend on some row, so each gets a group of lanes.
};

// Releases the rows that waited only for those of the wave's level.
struct Frontier {
  int rows;
  const int* offsets;  // Of the rows that depend on each row.
  const int* indices;
  int* waiting;
  int* queue;
  int* levels;  // Of each row.
  int* starts;  // Of each level in the queue.
  Wave* wave;
};

// The entries of a matrix, folded onto the lower triangle. Once its rows have levels, each gets a turn.
struct Folding {
  int count;
  const int* rows;
  const int* columns;
  int* greater;
  int* lesser;
  const int* levels;
  int* turns;
  int is_blocked;
};

inline constexpr int words_per_digest = 16 * lanes;

struct Digest {
  int count;
  int bytes;  // Of each word: 4 or 8.
  const void* words;
  Word salt;
  Word* digest;
  // If set, these gather the least and greatest bits of each word, in the total order of IEEE 754.
  void* low;
  void* high;
  int is_first;
};

// Applies logged atomics: those of target i are order[starts[i]] and on.
template <class Real>
struct Settling {
  int count;
  const int* starts;
  const int* order;
  const Real* values;
  Real* targets;
  Word seed;
};

}  // namespace lastbit::sparse
