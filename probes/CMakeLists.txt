lastbit_library(probes USES lastbit_causes lastbit_subjects)
target_link_libraries(lastbit_probes PRIVATE nlohmann_json::nlohmann_json)
# The host checker's loops are written for the vectoriser.
set_source_files_properties(engine/host_digest.cpp cells/host_sweeper.cpp PROPERTIES COMPILE_OPTIONS -O3)
# The filter reads no errno and no exception flag.
set_source_files_properties(functions/host_filter.cpp functions/ball_runner.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
lastbit_embed(lastbit_probes probe_sources_text kernels/* reproducer/program.h)
