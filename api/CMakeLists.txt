lastbit_library(api USES lastbit_sparse lastbit_drift)
target_compile_definitions(lastbit_api PRIVATE LASTBIT_VERSION="${PROJECT_VERSION}")
