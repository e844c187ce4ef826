if(NOT TARGET cujit_sim_runtime)
  cujit_leave_out("the runtime's benchmark" "it needs the simulator's runtime")
  return()
endif()

# Run it as: cujit sim --memory 80GiB -- sim_runtime_bench
cujit_add_program(sim_runtime_bench SOURCES runtime_bench.cpp
  LIBRARIES cujit_sim_runtime cujit::cuda_headers benchmark::benchmark_main)
set_target_properties(sim_runtime_bench PROPERTIES SKIP_BUILD_RPATH ON)
