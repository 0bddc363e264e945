add_subdirectory(fuzz)
if(LASTBIT_FUZZ)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(lastbit_tests
  harness.cpp
  support/support_test.cpp
  semantics/oracle_test.cpp semantics/rules_test.cpp
  semantics/expression_test.cpp
  reports/baseline_test.cpp reports/json_test.cpp
  listings/amd_inspect_test.cpp listings/inspect_test.cpp
  causes/explain_test.cpp causes/flag_search_test.cpp causes/planted_faults.cpp causes/tracer_test.cpp
  compiler_checks/flags_test.cpp
  targets/compiler_test.cpp targets/evaluator_test.cpp targets/hip_test.cpp targets/random_function.cpp
  probes/amd_test.cpp probes/cells_test.cpp probes/check_test.cpp probes/contraction_test.cpp
  probes/filter_test.cpp probes/functions_test.cpp probes/signature_test.cpp probes/sweep_test.cpp
  header/header_test.cpp
  sparse/matrix_files_test.cpp sparse/reference_test.cpp sparse/solve_test.cpp sparse/suite_test.cpp
  drift/arrays_test.cpp drift/bisect_test.cpp drift/hash_test.cpp drift/logs_test.cpp drift/recordings_test.cpp
  drift/repeat_test.cpp
  cli/limits_test.cpp cli/usage_test.cpp
  fuzz/corpus_test.cpp probes/regions_test.cpp probes/reproducer_test.cpp probes/spread_test.cpp reports/pages_test.cpp support/cache_test.cpp)
target_link_libraries(lastbit_tests PRIVATE lastbit_fuzz_targets GTest::gmock GTest::gtest_main)
# Most tests wait on the program, and compile three times faster unoptimised.
target_compile_options(lastbit_tests PRIVATE -O0)
set_source_files_properties(probes/cells_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_dependencies(lastbit_tests lastbit)
if(TARGET lastbit_hip_headers)
  add_library(mock_hip MODULE targets/mock_hip.cpp)
  target_link_libraries(mock_hip PRIVATE lastbit_settings lastbit_hip_headers)
  set_target_properties(mock_hip PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_dependencies(lastbit_tests mock_hip)
endif()
gtest_discover_tests(lastbit_tests
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600 ENVIRONMENT "LASTBIT_CACHE=${PROJECT_BINARY_DIR}/test-cache")

function(lastbit_script_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
    ENVIRONMENT "LASTBIT_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endfunction()

set(python "${PROJECT_BINARY_DIR}/venv/bin/python")
foreach(way installed packaged fetched)
  lastbit_script_test(Install.${way} tests/install/install_test.sh "${PROJECT_BINARY_DIR}" ${way})
endforeach()
lastbit_script_test(Browser.ShowsEachPartInLightAndDark "${python}" tests/reports/browser_test.py "${PROJECT_BINARY_DIR}")
lastbit_script_test(Layers.AWrongIncludeIsFound "${python}" -B tests/layers_test.py)
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
foreach(page IN LISTS pages ITEMS "${PROJECT_SOURCE_DIR}/README.md")
  cmake_path(GET page STEM name)
  lastbit_script_test(Docs.${name} "${python}" tests/docs/run_commands.py "${page}" "${PROJECT_BINARY_DIR}")
endforeach()
