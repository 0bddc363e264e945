lastbit_library(support
  SOURCES cache.cpp embedded.cpp files.cpp hash.cpp input_stream.cpp interrupts.cpp npy.cpp parallel.cpp
          process.cpp shared_library.cpp text.cpp worker.cpp
  USES Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(lastbit_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
