cujit_add_test_program(sim_exec_test
  SOURCES async_test.cpp control_flow_test.cpp fault_test.cpp image_test.cpp memory_test.cpp
    observer_test.cpp operand_test.cpp spelling_test.cpp warpgroup_test.cpp
  LIBRARIES cujit_sim_exec fmt::fmt)
add_test(NAME sim_exec COMMAND sim_exec_test)

cujit_add_test_program(sim_cuda_test SOURCES cuda_test.cpp
  LIBRARIES cujit_sim_exec cujit::cujit fmt::fmt)
target_compile_definitions(sim_cuda_test PRIVATE KERNELS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
add_test(NAME sim_cuda COMMAND sim_cuda_test)
set_tests_properties(sim_cuda PROPERTIES
  ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
