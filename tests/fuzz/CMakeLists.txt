# One fuzzer for each thing that cujit parses; scripts/fuzz runs them under libFuzzer. In any other
# build they are tests that replay their seeds, so that they keep compiling and past finds stay fixed.

if(NOT CUJIT_BUILD_SIM OR BUILD_SHARED_LIBS)
  return()
endif()
option(CUJIT_BUILD_FUZZERS "Link the fuzzers with Clang's libFuzzer" OFF)

function(add_fuzzer name)
  cujit_add_program(${name}_fuzzer SOURCES ${name}_fuzzer.cpp LIBRARIES ${ARGN})
  target_include_directories(${name}_fuzzer PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
  if(CUJIT_BUILD_FUZZERS)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_replay)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer ${seeds})
endfunction()

add_library(fuzz_replay OBJECT replay.cpp)
cujit_configure_target(fuzz_replay)

add_fuzzer(ptx cujit_sim_exec)
add_fuzzer(profile cujit_sim_config)
add_fuzzer(counts cujit_sim_report cujit_sim_origin)
add_fuzzer(source cujit_internals)
add_fuzzer(log cujit_internals)
add_fuzzer(binary cujit_internals)
add_fuzzer(cache cujit_internals)
add_fuzzer(flags cujit_internals)
add_fuzzer(types cujit_internals)
add_fuzzer(variables cujit_internals)

# The simulator's own copies of these are built without sanitizers, and so would guide no fuzzer.
add_fuzzer(build)
foreach(part IN ITEMS builder/nvcc_request origin/digest origin/origin support/open_file support/words)
  target_sources(build_fuzzer PRIVATE "${PROJECT_SOURCE_DIR}/src/sim/${part}.cpp")
endforeach()
target_include_directories(build_fuzzer SYSTEM PRIVATE "${CUJIT_XXHASH_INCLUDE_DIR}")
cujit_compile_together(build_fuzzer LEVEL 1)
