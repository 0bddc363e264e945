lastbit_library(listings
  SOURCES amdgpu/architecture.cpp amdgpu/bundle.cpp amdgpu/code_object.cpp amdgpu/decoder.cpp amdgpu/definer.cpp
          amdgpu/idioms.cpp amdgpu/lifter.cpp amdgpu/operation.cpp amdgpu/reader.cpp amdgpu/scalar_steps.cpp
          amdgpu/signalling.cpp amdgpu/vector_steps.cpp
          flow/blocks.cpp flow/code.cpp flow/difference.cpp flow/digests.cpp flow/graph.cpp flow/hashes.cpp
          flow/machine.cpp flow/numbering.cpp flow/program.cpp flow/rewrites.cpp flow/values.cpp
          ir/arithmetic.cpp ir/module.cpp
          ptx/arithmetic.cpp ptx/function.cpp ptx/module.cpp ptx/names.cpp
          sass/arithmetic.cpp sass/function.cpp sass/opcodes.cpp sass/operands.cpp sass/widths.cpp
          x86/arithmetic.cpp x86/function.cpp x86/integer_opcodes.cpp x86/module.cpp x86/operands.cpp
          x86/shuffle_opcodes.cpp x86/vector_opcodes.cpp x86/x87_opcodes.cpp
          code_causes.cpp code_hash.cpp compare.cpp dataflow.cpp describe.cpp elf_file.cpp elf_image.cpp listing.cpp
          named_routines.cpp routine_comparison.cpp sass_effects.cpp sass_text.cpp
  USES lastbit_reports ZLIB::ZLIB)

# All that links LLVM is in a program of its own, so that lastbit runs without it.
find_program(LASTBIT_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22)
if(LASTBIT_LLVM_CONFIG)
  execute_process(COMMAND "${LASTBIT_LLVM_CONFIG}" --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(LASTBIT_LIBLLVM LLVM PATHS "${llvm}/lib" NO_DEFAULT_PATH)
  find_library(LASTBIT_LIBCLANG clang PATHS "${llvm}/lib" NO_DEFAULT_PATH)
endif()
if(LASTBIT_LIBLLVM AND LASTBIT_LIBCLANG)
  add_executable(lastbit-llvm llvm/ir_lines.cpp llvm/ir_steps.cpp llvm/main.cpp llvm/object_lines.cpp
                              llvm/signatures.cpp llvm/source_sites.cpp)
  target_include_directories(lastbit-llvm SYSTEM PRIVATE "${llvm}/include")
  target_link_libraries(lastbit-llvm PRIVATE lastbit_settings "${LASTBIT_LIBLLVM}" "${LASTBIT_LIBCLANG}")
  target_compile_options(lastbit-llvm PRIVATE -O0)
  set_target_properties(lastbit-llvm PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lastbit-llvm DESTINATION libexec/lastbit)
else()
  message(STATUS "LLVM 19 or later with libclang was not found: `inspect` will read only SASS and PTX")
endif()
