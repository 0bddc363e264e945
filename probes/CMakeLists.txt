lastbit_library(probes
  SOURCES amd_causes.cpp cast_behaviour.cpp cast_causes.cpp catalogue.cpp catalogue_casts.cpp catalogue_header.cpp
          catalogue_minmax.cpp
          contraction.cpp device_sweeper.cpp disagreements.cpp formula_catalogue.cpp formula_finding.cpp
          formula_inputs.cpp formula_program.cpp formula_subject.cpp
          host_digest.cpp host_sweeper.cpp input_sets.cpp judge.cpp lost_input.cpp minmax_findings.cpp
          permits.cpp problem.cpp selection.cpp subject.cpp sweep.cpp user_function.cpp
          functions/bounds.cpp functions/catalogue_functions.cpp functions/device_filter.cpp functions/filters.cpp
          functions/function_causes.cpp functions/function_inputs.cpp functions/function_sweep.cpp
          functions/function_verdict.cpp functions/host_filter.cpp functions/measurement.cpp functions/nan_rule.cpp
          functions/error_tally.cpp functions/trials.cpp counter.cpp
          tally/regions.cpp tally/tally.cpp tally/tally_json.cpp
          spread/ledger.cpp spread/merge.cpp spread/mpi.cpp spread/progress.cpp spread/spread.cpp
          reproducer/reproducers.cpp reproducer/source.cpp reproducer/standalone.cpp reproducer/subject_code.cpp
  USES lastbit_causes)
target_link_libraries(lastbit_probes PRIVATE nlohmann_json::nlohmann_json)
# The host checker's loops are written for the vectoriser.
set_source_files_properties(host_digest.cpp host_sweeper.cpp PROPERTIES COMPILE_OPTIONS -O3)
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
