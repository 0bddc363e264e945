# A project that uses lastbit, installed or fetched.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(LASTBIT_URL)
  include(FetchContent)
  FetchContent_Declare(lastbit GIT_REPOSITORY "${LASTBIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(lastbit)
else()
  find_package(lastbit 0.1 REQUIRED)
endif()

enable_testing()
add_executable(app app.cpp)
target_link_libraries(app PRIVATE lastbit::lastbit)
add_test(NAME app COMMAND app)
lastbit_add_baseline_check(NAME widen BASELINE "widen lock.json" COMMAND check widen.h:widen --as cast.bf16.f32 --target cpu)
