# The package loads this with ctypes, so one build serves every version of Python.
add_library(lastbit-python MODULE engine.cpp)
target_link_libraries(lastbit-python PRIVATE lastbit_cli)
target_link_options(lastbit-python PRIVATE LINKER:-z,nodelete LINKER:-z,defs
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(lastbit-python PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(lastbit lastbit-python)
install(TARGETS lastbit-python DESTINATION libexec/lastbit)
