add_library(lastbit_fuzz_targets STATIC
  code_targets.cpp data_targets.cpp report_target.cpp targets.cpp text_targets.cpp)
target_link_libraries(lastbit_fuzz_targets PUBLIC lastbit_api)

if(LASTBIT_FUZZ)
  add_executable(lastbit_fuzz main.cpp)
  target_link_libraries(lastbit_fuzz PRIVATE lastbit_fuzz_targets)
  target_link_options(lastbit_fuzz PRIVATE -fsanitize=fuzzer)
else()
  # The tests replay the corpus, and this keeps the entry point compiling.
  target_sources(lastbit_fuzz_targets PRIVATE main.cpp)
  target_compile_options(lastbit_fuzz_targets PRIVATE -O0)
endif()
