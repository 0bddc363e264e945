// A thread makes or judges a block at a time.
#include "probes/kernels/blocks.h"

namespace lastbit::kernels {

LASTBIT_KERNEL(make_blocks, BlockParameters) {
  LASTBIT_FOR_EACH(i, p.count) make_block(p.problem, p.start + (i * p.step), block_in(p, i));
}

LASTBIT_KERNEL(count_blocks, BlockParameters) {
  BlockTotals own{};
  LASTBIT_FOR_EACH(i, p.count) count_block(p, i, own);
  atomicAdd(&p.totals->digest, own.digest);
  if (own.wrong == 0) return;
  atomicAdd(&p.totals->wrong, own.wrong);
  for (U32 k = 0; k < block_fault_count; ++k) {
    if (own.count[k] == 0) continue;
    atomicAdd(&p.totals->count[k], own.count[k]);
    atomicMax(&p.totals->least_inverted[k], own.least_inverted[k]);
  }
}

}  // namespace lastbit::kernels
