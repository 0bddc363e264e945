lastbit_library(causes
  SOURCES explain.cpp flag_search.cpp flag_tracer.cpp liberties.cpp lost_accuracy.cpp rival_evaluations.cpp run_tracer.cpp
  USES lastbit_targets)
