cmake_minimum_required(VERSION 3.25)
project(lastbit VERSION 0.1.0 LANGUAGES CXX)

add_library(lastbit_header INTERFACE)
add_library(lastbit::lastbit ALIAS lastbit_header)
target_include_directories(lastbit_header INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
target_compile_features(lastbit_header INTERFACE cxx_std_17)

# Another project gets the header and the function, and needs nothing installed for the header alone.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_property(GLOBAL PROPERTY LASTBIT_SOURCE_DIR "${PROJECT_SOURCE_DIR}")
  include(cmake/LastbitBaseline.cmake)
  return()
endif()

# scripts/wheel packs a build that exists already.
if(LASTBIT_PREBUILT)
  install(SCRIPT "${LASTBIT_PREBUILT}/cmake_install.cmake")
  return()
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
option(LASTBIT_TESTS "Build the tests and the benchmarks" OFF)
option(LASTBIT_FUZZ "With the tests, build only the fuzzer; see the preset fuzz" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Reading and instantiating the standard library is most of a small file's time, so files compile in groups.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(cereal REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr>=4.2)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(lastbit_warnings INTERFACE)
add_library(lastbit_settings INTERFACE)
target_link_libraries(lastbit_settings INTERFACE lastbit_warnings fmt::fmt)
target_include_directories(lastbit_warnings INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(lastbit_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
  # GCC 12 reports overlaps that cannot happen inside std::string (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  # GCC 13 takes any reference that a call with a temporary argument returns for a dangling one.
  $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>:-Wno-dangling-reference>)

include(cmake/Folders.cmake)

# Each folder uses only those before it.
add_subdirectory(support)
add_subdirectory(semantics)
add_subdirectory(reports)
add_subdirectory(listings)
add_subdirectory(targets)
add_subdirectory(subjects)
add_subdirectory(causes)
add_subdirectory(probes)
add_subdirectory(compiler_checks)
add_subdirectory(sparse)
add_subdirectory(drift)
add_subdirectory(api)
add_subdirectory(cli)
add_subdirectory(python)
include(cmake/Package.cmake)

if(LASTBIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
