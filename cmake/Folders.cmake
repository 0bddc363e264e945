# How a source folder becomes a library.

# lastbit_library(NAME SOURCES ... [USES ...])
function(lastbit_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(lastbit_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(lastbit_${name} PUBLIC lastbit_settings ${ARG_USES})
endfunction()

# lastbit_embed(TARGET FUNCTION FILE...) puts source files into the program, to be compiled at run time.
function(lastbit_embed target function)
  set(names "")
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
    list(APPEND names "${name}")
  endforeach()
  list(JOIN names "," names)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${names}" "-DNAME=${function}"
            "-DOUTPUT=${output}" -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${ARGN} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
