cujit_add_program(sim_machine_bench SOURCES machine_bench.cpp
  LIBRARIES cujit_sim_driver cujit::cuda_headers benchmark::benchmark)
cujit_add_program(sim_scaling_bench SOURCES scaling_bench.cpp LIBRARIES cujit::format)
