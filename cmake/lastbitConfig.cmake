# find_package(lastbit) gives lastbit::lastbit (the header), lastbit::cli (the program) and
# lastbit_add_baseline_check.
include("${CMAKE_CURRENT_LIST_DIR}/lastbitTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LastbitBaseline.cmake")
