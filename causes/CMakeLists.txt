lastbit_library(causes
  SOURCES explain.cpp flag_search.cpp liberties.cpp
  USES lastbit_targets)
