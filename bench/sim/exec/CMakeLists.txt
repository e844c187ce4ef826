if(NOT TARGET cujit_sim_native)
  return()
endif()
cujit_add_program(sim_exec_bench SOURCES exec_bench.cpp
  LIBRARIES cujit_sim_exec cujit_internals benchmark::benchmark_main)
target_include_directories(sim_exec_bench PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(sim_exec_bench PRIVATE KERNELS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu"
  NATIVE_PLUGIN="$<TARGET_FILE:cujit_sim_native>")
# The baselines are scalar loops at -O2.
target_compile_options(sim_exec_bench PRIVATE -O2 -fno-tree-vectorize)
