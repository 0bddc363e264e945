lastbit_library(probes
  SOURCES engine/amd_causes.cpp casts/behaviour.cpp casts/causes.cpp catalogue/catalogue.cpp casts/built_ins.cpp catalogue/header_subjects.cpp
          minmax/built_ins.cpp
          contraction/contraction.cpp engine/device_sweeper.cpp engine/disagreements.cpp contraction/formula_catalogue.cpp contraction/formula_finding.cpp
          contraction/formula_inputs.cpp contraction/formula_program.cpp contraction/formula_subject.cpp
          engine/host_digest.cpp engine/host_sweeper.cpp inputs/input_sets.cpp engine/judge.cpp engine/lost_input.cpp minmax/findings.cpp
          engine/permits.cpp engine/problem.cpp catalogue/selection.cpp subject.cpp engine/sweep.cpp user_function.cpp
          functions/bounds.cpp functions/built_ins.cpp functions/device_filter.cpp functions/filters.cpp
          functions/function_causes.cpp functions/function_inputs.cpp functions/function_sweep.cpp
          functions/function_verdict.cpp functions/host_filter.cpp functions/measurement.cpp functions/nan_rule.cpp
          functions/error_tally.cpp functions/trials.cpp engine/counter.cpp
          engine/regions.cpp engine/tally.cpp engine/tally_json.cpp
          spread/ledger.cpp spread/merge.cpp spread/mpi.cpp spread/progress.cpp spread/spread.cpp
          reproducer/reproducers.cpp reproducer/source.cpp reproducer/standalone.cpp reproducer/subject_code.cpp
  USES lastbit_causes)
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
