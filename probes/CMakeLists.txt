lastbit_library(probes USES lastbit_causes)
target_link_libraries(lastbit_probes PRIVATE nlohmann_json::nlohmann_json)
# The host checker's loops are written for the vectoriser.
set_source_files_properties(engine/host_digest.cpp engine/host_sweeper.cpp PROPERTIES COMPILE_OPTIONS -O3)
# The filter reads no errno and no exception flag.
set_source_files_properties(functions/host_filter.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include/lastbit/*.h")
lastbit_embed(lastbit_probes probe_sources_text
  kernels/adapter.h kernels/cast_cells.h kernels/cells.h kernels/checker.cu kernels/inputs.h
  kernels/formula_adapter.h kernels/formula_checker.h kernels/formula_parameters.h
  kernels/minmax_cells.h kernels/number_types.h kernels/parameters.h kernels/vendor_types.h kernels/words.h
  subjects/amdgcn.h subjects/common.h subjects/cuda_halves.h subjects/hip_halves.h subjects/ptx.h
  subjects/x86_rounding.h kernels/digest.h kernels/errors.h kernels/estimates.h kernels/filter.cu kernels/filter.h
  reproducer/program.h ${headers})
