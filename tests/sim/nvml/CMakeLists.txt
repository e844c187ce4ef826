if(NOT TARGET cujit_sim_nvml OR NOT TARGET cujit_sim_runtime)
  cujit_leave_out("NVML's tests" "they need the simulator's NVML and runtime")
  return()
endif()
include(../runtime/nvcc.cmake)

# The same program runs on NVIDIA's library and on the simulator. CTest always takes the simulator,
# because a GPU in a container need not come with NVML.
cujit_add_test_program(sim_nvml_test SOURCES nvml_test.cpp LIBRARIES cujit_sim_nvml cujit_nvml_header)
cujit_link_runtime(sim_nvml_test)
cujit_add_gpu_test(NAME sim.nvml COMMAND sim_nvml_test MODE sim)
