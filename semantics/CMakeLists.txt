lastbit_library(semantics
  SOURCES cast_rule.cpp format.cpp minmax_rule.cpp reference.cpp specification.cpp
  USES lastbit_support PkgConfig::MPFR)
