lastbit_library(sparse USES lastbit_compiler_checks)
lastbit_embed(lastbit_sparse sparse_sources_text
  kernels/block_in_turn.h kernels/block_parallel.cuh kernels/control.h kernels/conversions.h kernels/dialect.h
  kernels/index_parameters.h kernels/indices.h kernels/level1.h kernels/observation.h kernels/parameters.h
  kernels/pinned.h kernels/products.h kernels/shuffle.h kernels/solves.h kernels/spmv_csr.h
  kernels/spmv_formats.h)
