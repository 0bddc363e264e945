# How a source folder becomes a library.

# lastbit_sources(TARGET PATTERN... [EXCEPT FOLDER]) adds the matching files of this folder and those below it. Each
# folder's files compile as one unit, so a name in an anonymous namespace must be unique in its folder.
function(lastbit_sources target)
  cmake_parse_arguments(ARG "" "EXCEPT" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARG_UNPARSED_ARGUMENTS})
  list(FILTER sources EXCLUDE REGEX "^${ARG_EXCEPT}/")
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "of_${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# lastbit_library(NAME [EXCEPT FOLDER] USES LIBRARY...) makes a library of the .cpp files here and below.
function(lastbit_library name)
  cmake_parse_arguments(ARG "" "EXCEPT" "USES" ${ARGN})
  add_library(lastbit_${name} STATIC)
  lastbit_sources(lastbit_${name} *.cpp EXCEPT ${ARG_EXCEPT})
  target_link_libraries(lastbit_${name} PUBLIC lastbit_settings ${ARG_USES})
  # The Python package loads them all as one library.
  set_target_properties(lastbit_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# lastbit_embed(TARGET FUNCTION PATTERN...) puts source files into the program, to be compiled at run time.
function(lastbit_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  file(GLOB names RELATIVE "${PROJECT_SOURCE_DIR}" ${ARGN})
  list(JOIN names "," names)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${names}" "-DNAME=${function}"
            "-DOUTPUT=${output}" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${files} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
