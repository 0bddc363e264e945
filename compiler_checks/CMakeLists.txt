lastbit_library(compiler_checks
  SOURCES amd_listing.cpp binary_tools.cpp flag_costs.cpp flag_matrix.cpp inspect.cpp listing_source.cpp
          program_builds.cpp program_matrix.cpp
          project_copy.cpp
  USES lastbit_probes lastbit_listings)
