lastbit_library(semantics USES lastbit_support PkgConfig::MPFR)
