lastbit_library(sparse
  SOURCES table.cpp verdict.cpp
          cusparse/catalogue.cpp cusparse/library.cpp cusparse/plans.cpp cusparse/storage.cpp
          matrices/generators.cpp matrices/matrix.cpp matrices/matrix_market.cpp matrices/numbers.cpp
          matrices/vector_file.cpp
          reference/accuracy.cpp reference/bound.cpp reference/conversions.cpp reference/problem.cpp
          reference/recurrences.cpp reference/reference.cpp reference/tridiagonal.cpp
          routines/catalogue.cpp routines/conversions.cpp routines/level1.cpp routines/products.cpp
          routines/solves.cpp routines/spmv_csr.cpp routines/spmv_formats.cpp
          running/indices.cpp running/modules.cpp running/rig.cpp running/source_lines.cpp running/trial.cpp
          solver/answer.cpp solver/conjugate_gradients.cpp solver/input_checks.cpp solver/solve.cpp
  USES lastbit_compiler_checks)
lastbit_embed(lastbit_sparse sparse_sources_text
  kernels/block_in_turn.h kernels/block_parallel.cuh kernels/control.h kernels/conversions.h kernels/dialect.h
  kernels/index_parameters.h kernels/indices.h kernels/level1.h kernels/observation.h kernels/parameters.h
  kernels/pinned.h kernels/products.h kernels/shuffle.h kernels/solves.h kernels/spmv_csr.h
  kernels/spmv_formats.h)
