# CXX=clang++ cmake -B build-fuzz -DCUJIT_BUILD_FUZZER=ON; see docs/ptx.md.
option(CUJIT_BUILD_FUZZER "Build the libFuzzer target for PTX, with Clang's sanitizers" OFF)
if(NOT CUJIT_BUILD_FUZZER)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "CUJIT_BUILD_FUZZER needs Clang, for libFuzzer.")
endif()

foreach(library cujit_sim_ptx cujit_sim_exec)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link,address,undefined
    -fno-sanitize-recover=all -O1 -gline-tables-only)
  target_link_options(${library} INTERFACE -fsanitize=address,undefined)
endforeach()

cujit_add_program(ptx_fuzzer SOURCES ptx_fuzzer.cpp LIBRARIES cujit_sim_exec)
target_include_directories(ptx_fuzzer PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(ptx_fuzzer PRIVATE -fsanitize=fuzzer,address -O1)
target_link_options(ptx_fuzzer PRIVATE -fsanitize=fuzzer)
