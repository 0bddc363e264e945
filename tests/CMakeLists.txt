add_subdirectory(fuzz)
if(LASTBIT_FUZZ)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(lastbit_tests)
lastbit_sources(lastbit_tests *_test.cpp harness.cpp planted_faults.cpp random_function.cpp)
target_sources(lastbit_tests PRIVATE main.cpp)
target_link_libraries(lastbit_tests PRIVATE lastbit_fuzz_targets GTest::gmock)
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
