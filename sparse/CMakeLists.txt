lastbit_library(sparse USES lastbit_compiler_checks)
lastbit_embed(lastbit_sparse sparse_sources_text kernels/*)
