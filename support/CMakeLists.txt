lastbit_library(support USES Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(lastbit_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
