lastbit_library(support USES Threads::Threads TBB::tbb cereal::cereal ICU::uc LibArchive::LibArchive ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(lastbit_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
lastbit_embed(lastbit_support python_sources_text ../python/lastbit/*.py)
