lastbit_library(listings
  SOURCES amdgpu/architecture.cpp amdgpu/bundle.cpp amdgpu/code_object.cpp amdgpu/decoder.cpp amdgpu/idioms.cpp
          amdgpu/operation.cpp amdgpu/reader.cpp amdgpu/signalling.cpp
          code_hash.cpp compare.cpp dataflow.cpp elf_file.cpp ir.cpp listing.cpp ptx.cpp sass.cpp
          sass_effects.cpp sass_text.cpp x86.cpp
  USES lastbit_reports ZLIB::ZLIB)

# All that links LLVM is in a program of its own, so that lastbit runs without it.
find_program(LASTBIT_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22)
if(LASTBIT_LLVM_CONFIG)
  execute_process(COMMAND "${LASTBIT_LLVM_CONFIG}" --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(LASTBIT_LIBLLVM LLVM PATHS "${llvm}/lib" NO_DEFAULT_PATH)
  find_library(LASTBIT_LIBCLANG clang PATHS "${llvm}/lib" NO_DEFAULT_PATH)
endif()
if(LASTBIT_LIBLLVM AND LASTBIT_LIBCLANG)
  add_executable(lastbit-llvm llvm/ir_lines.cpp llvm/main.cpp llvm/object_lines.cpp llvm/source_sites.cpp)
  target_include_directories(lastbit-llvm SYSTEM PRIVATE "${llvm}/include")
  target_link_libraries(lastbit-llvm PRIVATE lastbit_settings "${LASTBIT_LIBLLVM}" "${LASTBIT_LIBCLANG}")
  target_compile_options(lastbit-llvm PRIVATE -O0)
  set_target_properties(lastbit-llvm PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lastbit-llvm DESTINATION libexec/lastbit)
else()
  message(STATUS "LLVM 19 or later with libclang was not found: `inspect` will read only SASS and PTX")
endif()
