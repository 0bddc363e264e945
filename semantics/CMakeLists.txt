lastbit_library(semantics
  SOURCES cast_rule.cpp evaluations.cpp exact_sum.cpp expression.cpp expression_parser.cpp format.cpp
          function_rule.cpp minmax_rule.cpp operations.cpp pasted_value.cpp reference.cpp specification.cpp
  USES lastbit_support PkgConfig::MPFR)
