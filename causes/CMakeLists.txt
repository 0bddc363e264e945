lastbit_library(causes USES lastbit_targets)
