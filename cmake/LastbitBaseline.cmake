# lastbit_add_baseline_check(NAME <test> BASELINE <file> [WORKING_DIRECTORY <folder>] [COMMAND <argument>...])
#
# Adds a CTest test that runs `lastbit <argument>... --baseline <file>`, and fails if anything has changed. The
# command is `survey` by default. It runs in the current source folder, to which <file> is relative too.
# Building the target <test>-accept writes the baseline.
include_guard(GLOBAL)

set(LASTBIT_EXECUTABLE "" CACHE FILEPATH "The lastbit program that baseline checks run, in place of the package's own")

# A project that has fetched the sources builds the program apart, so that its own flags cannot reach the
# reference, and only if it has a check.
function(_lastbit_build_program result)
  get_property(source GLOBAL PROPERTY LASTBIT_SOURCE_DIR)
  set(binary "${CMAKE_BINARY_DIR}/lastbit-program")
  set(${result} "${binary}/lastbit" PARENT_SCOPE)
  if(TARGET lastbit_program)
    return()
  endif()
  include(ExternalProject)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  ExternalProject_Add(lastbit_program
    SOURCE_DIR "${source}" BINARY_DIR "${binary}" PREFIX "${binary}-steps"
    CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS= -DCMAKE_EXE_LINKER_FLAGS= -DCMAKE_CXX_FLAGS_RELEASE=-O2
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --config Release --target lastbit --parallel ${cores}
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
endfunction()

function(lastbit_add_baseline_check)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "NAME;BASELINE;WORKING_DIRECTORY" "COMMAND")
  if(NOT ARG_NAME OR NOT ARG_BASELINE OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: lastbit_add_baseline_check(NAME <test> BASELINE <file> "
                        "[WORKING_DIRECTORY <folder>] [COMMAND <argument>...])")
  endif()
  if(NOT ARG_COMMAND)
    set(ARG_COMMAND survey)
  endif()
  get_filename_component(baseline "${ARG_BASELINE}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  get_filename_component(folder "./" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  if(ARG_WORKING_DIRECTORY)
    get_filename_component(folder "${ARG_WORKING_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  if(LASTBIT_EXECUTABLE)
    set(program "${LASTBIT_EXECUTABLE}")
  elseif(TARGET lastbit::cli)
    set(program "$<TARGET_FILE:lastbit::cli>")
  else()
    _lastbit_build_program(program)
  endif()

  # The options go straight after the command's name, since its arguments may end with `-- PROGRAM`.
  list(POP_FRONT ARG_COMMAND command)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${ARG_NAME}")
  add_test(NAME "${ARG_NAME}"
    COMMAND "${program}" ${command} --baseline "${baseline}" --html "${output}.html" --junit "${output}.xml" ${ARG_COMMAND}
    WORKING_DIRECTORY "${folder}")
  set_tests_properties("${ARG_NAME}" PROPERTIES LABELS lastbit)
  # Status 1 is a finding, which the baseline then accepts. After any other but 0, the old one stays.
  get_filename_component(baseline_folder "${baseline}" DIRECTORY)
  add_custom_target("${ARG_NAME}-accept"
    COMMAND sh -c "\"$@\"; test $? -le 1" sh "${program}" ${command} --json "${output}.json" ${ARG_COMMAND}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${baseline_folder}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${output}.json" "${baseline}.new"
    COMMAND "${CMAKE_COMMAND}" -E rename "${baseline}.new" "${baseline}"
    WORKING_DIRECTORY "${folder}"
    USES_TERMINAL VERBATIM)
  if(TARGET lastbit_program)
    add_dependencies("${ARG_NAME}-accept" lastbit_program)
  endif()
endfunction()
