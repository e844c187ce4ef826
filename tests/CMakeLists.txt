find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

# Optimising test code takes far longer than running it.
add_compile_options($<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

add_library(cujit_test_main STATIC support/main.cpp)
cujit_configure_target(cujit_test_main)
target_include_directories(cujit_test_main PRIVATE .)
target_link_libraries(cujit_test_main PRIVATE GTest::gtest)

# GoogleTest's headers would be half of most test programs' time to compile.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT WIN32)
  cujit_add_program(cujit_test_headers SOURCES support/main.cpp LIBRARIES GTest::gmock)
  target_include_directories(cujit_test_headers PRIVATE .)
  target_precompile_headers(cujit_test_headers PRIVATE <gmock/gmock.h> <gtest/gtest.h>
    <algorithm> <chrono> <filesystem> <fstream> <future> <random> <ranges> <span> <thread>)
endif()

set(CUJIT_SANITIZER_RUNTIME "" CACHE FILEPATH "The runtime of the sanitizer in CMAKE_CXX_FLAGS")

# For a test that loads this build's libraries into Python, a shell or a program that nvcc links.
# Those lack the sanitizer's runtime, which must come first and must see the C++ library from the
# start, and they free little at exit.
function(cujit_test_has_other_hosts test)
  if(CUJIT_SANITIZER_RUNTIME)
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
      "LD_PRELOAD=${CUJIT_SANITIZER_RUNTIME} libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0:handle_segv=0)
  endif()
endfunction()

if(WIN32)
  # The others need a GPU or the simulator, and POSIX.
  add_subdirectory(compile)
  add_subdirectory(windows)
else()
  cujit_add_subdirectories()
endif()
