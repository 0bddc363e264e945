# lastbit_add_baseline_check(NAME <test> BASELINE <file> [TARGET <target> [SOURCE <file>]]
#                            [WORKING_DIRECTORY <folder>] [COMMAND <argument>...])
#
# Adds a CTest test that runs `lastbit <argument>... --baseline <file>`, and fails if anything has changed. The
# command is `survey` by default. It runs in the current source folder, to which <file> is relative too, with the
# compiler and the flags that build <target>, or else those of a new program in this folder. Building the target
# <test>-accept writes the baseline.
#
# The flags are read when the test runs, from the commands that CMake has generated: see gate/plan.cmake.
include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.25)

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

# A program that is never built. Its commands are those of any new program in this folder that uses the library.
function(_lastbit_add_stand_in name library)
  set(languages CXX CUDA HIP C)
  set(extensions cpp cu hip c)
  set(sources "")
  foreach(language extension IN ZIP_LISTS languages extensions)
    if(CMAKE_${language}_COMPILER_LOADED AND NOT (language STREQUAL "C" AND CMAKE_CXX_COMPILER_LOADED))
      list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.${extension}")
    endif()
  endforeach()
  if(NOT sources)
    return()
  endif()
  foreach(source IN LISTS sources)
    file(CONFIGURE OUTPUT "${source}" CONTENT "int main() {}\n")
  endforeach()
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS ON UNITY_BUILD OFF)
  if(library)
    set(type "$<TARGET_PROPERTY:${library},TYPE>")
    set(stands_alone "$<OR:$<STREQUAL:${type},EXECUTABLE>,$<STREQUAL:${type},MODULE_LIBRARY>>")
    target_link_libraries(${name} PRIVATE "$<$<NOT:${stands_alone}>:${library}>")
  endif()
endfunction()

function(_lastbit_describe_targets folder result)
  set(text "")
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  get_property(needs_all GLOBAL PROPERTY LASTBIT_FOLLOWS_A_TARGET)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "UTILITY|INTERFACE_LIBRARY")
      continue()
    endif()
    if(needs_all)
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    endif()
    string(APPEND text "list(APPEND project_targets ${target})\n" "set(type_of_${target} ${type})\n"
                       "set(folder_of_${target} [==[$<TARGET_PROPERTY:${target},BINARY_DIR>]==])\n")
    if(NOT type STREQUAL "OBJECT_LIBRARY")
      string(APPEND text "set(file_of_${target} [==[$<TARGET_FILE:${target}>]==])\n")
    endif()
  endforeach()
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _lastbit_describe_targets("${child}" inner)
    string(APPEND text "${inner}")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Writes what gate/plan.cmake needs to know of the project, once all its targets exist.
function(_lastbit_describe_project)
  # The stand-ins of the top folder may still be waiting for their turn.
  cmake_language(DEFER GET_CALL_IDS waiting)
  if(waiting MATCHES "lastbit_stand_in")
    cmake_language(DEFER CALL _lastbit_describe_project)
    return()
  endif()
  _lastbit_describe_targets("${CMAKE_SOURCE_DIR}" text)
  string(APPEND text "set(top_folder [==[${CMAKE_BINARY_DIR}]==])\n" "set(generator [==[${CMAKE_GENERATOR}]==])\n"
                     "set(make_program [==[${CMAKE_MAKE_PROGRAM}]==])\n" "set(configuration [==[$<CONFIG>]==])\n")
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/CMakeFiles/lastbit-project-$<CONFIG>.cmake" CONTENT "${text}")
endfunction()

# Sets `result` to the arguments with which gate/plan.cmake finds the flags.
function(_lastbit_follow_flags name target source result)
  cmake_language(EVAL CODE
    "cmake_language(DEFER ID lastbit_stand_in CALL _lastbit_add_stand_in [==[${name}-flags]==] [==[${target}]==])")
  get_property(is_described GLOBAL PROPERTY LASTBIT_DESCRIBES_PROJECT)
  if(NOT is_described)
    set_property(GLOBAL PROPERTY LASTBIT_DESCRIBES_PROJECT ON)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _lastbit_describe_project)
  endif()
  set(settings "-DPROJECT=${CMAKE_BINARY_DIR}/CMakeFiles/lastbit-project-$<CONFIG>.cmake" "-DSTAND_IN=${name}-flags"
               "-DCXX_FLAGS=${CMAKE_CXX_FLAGS}")
  if(target)
    set_property(GLOBAL PROPERTY LASTBIT_FOLLOWS_A_TARGET ON)
    list(APPEND settings "-DSUBJECT=$<TARGET_PROPERTY:${target},NAME>")
  endif()
  if(source)
    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    list(APPEND settings "-DSOURCE=${source}")
  endif()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

function(lastbit_add_baseline_check)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "NAME;BASELINE;TARGET;SOURCE;WORKING_DIRECTORY" "COMMAND")
  if(NOT DEFINED ARG_NAME OR NOT ARG_BASELINE OR ARG_UNPARSED_ARGUMENTS OR (ARG_SOURCE AND NOT ARG_TARGET)
     OR (DEFINED ARG_TARGET AND NOT ARG_TARGET) OR "TARGET" IN_LIST ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: lastbit_add_baseline_check(NAME <test> BASELINE <file> "
                        "[TARGET <target> [SOURCE <file>]] [WORKING_DIRECTORY <folder>] [COMMAND <argument>...])")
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

  set(settings "")
  if(ARG_COMMAND MATCHES "^(check|flags|survey|sweep|sparse|solve)(;|$)" AND NOT ARG_COMMAND MATCHES ";--build[;=]"
     OR ARG_COMMAND MATCHES "^inspect;.*\\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hip)(;|$)")
    _lastbit_follow_flags("${ARG_NAME}" "${ARG_TARGET}" "${ARG_SOURCE}" settings)
  elseif(ARG_TARGET)
    message(FATAL_ERROR "lastbit_add_baseline_check(${ARG_NAME}): TARGET gives lastbit the flags to compile with, and "
                        "this command would not use them. To run or read the built target, pass "
                        "$<TARGET_FILE:${ARG_TARGET}> in COMMAND instead.")
  endif()

  set(gate "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/gate")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${ARG_NAME}")
  set(planner "${CMAKE_COMMAND}" "-DPLAN=${output}.sh" ${settings} -P "${gate}/plan.cmake" -- "${program}")
  add_test(NAME "${ARG_NAME}" COMMAND sh "${gate}/run.sh" test "${output}" "${baseline}" ${planner} ${ARG_COMMAND}
    WORKING_DIRECTORY "${folder}")
  set_tests_properties("${ARG_NAME}" PROPERTIES LABELS lastbit)
  add_custom_target("${ARG_NAME}-accept"
    COMMAND sh "${gate}/run.sh" accept "${output}" "${baseline}" ${planner} ${ARG_COMMAND}
    WORKING_DIRECTORY "${folder}"
    USES_TERMINAL VERBATIM)
  if(TARGET lastbit_program)
    add_dependencies("${ARG_NAME}-accept" lastbit_program)
  endif()
  # The function may call into the target's libraries.
  if(ARG_TARGET)
    add_dependencies("${ARG_NAME}-accept" ${ARG_TARGET})
  endif()
endfunction()
