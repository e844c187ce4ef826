cujit_add_program(sim_check_workload SOURCES workload.cpp LIBRARIES cujit::cujit)
target_compile_definitions(sim_check_workload PRIVATE
  KERNELS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu")
