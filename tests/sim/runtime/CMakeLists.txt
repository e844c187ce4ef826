if(NOT TARGET cujit_sim_runtime OR NOT CUJIT_NVCC)
  cujit_leave_out("the runtime's tests" "they need the simulator's runtime and nvcc")
  return()
endif()
include(nvcc.cmake)

# The same program runs on NVIDIA's runtime with a GPU, and on the simulator.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
cujit_add_test_program(sim_runtime_test SOURCES ${sources} LIBRARIES ${CMAKE_DL_LIBS})
cujit_link_runtime(sim_runtime_test)
cujit_add_nvcc_source(sim_runtime_test kernels.cu)
cujit_add_nvcc_source(sim_runtime_test images.cu)
cujit_add_nvcc_source(sim_runtime_test other_unit.cu --default-stream per-thread)
cujit_add_gpu_test(NAME sim.runtime COMMAND sim_runtime_test ALLOW_FAULTS)
