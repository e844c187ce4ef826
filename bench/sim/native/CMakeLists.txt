find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND OR NOT TARGET cujit_sim_native)
  cujit_leave_out("the comparison with PoCL" "it needs the native engine and ocl-icd-opencl-dev")
  return()
endif()
cujit_add_program(sim_pocl_bench SOURCES pocl_bench.cpp
  LIBRARIES cujit_sim_exec cujit::cujit fmt::fmt OpenCL::OpenCL)
target_include_directories(sim_pocl_bench PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(sim_pocl_bench PRIVATE
  KERNELS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" NATIVE_PLUGIN="$<TARGET_FILE:cujit_sim_native>")
add_dependencies(sim_pocl_bench cujit_sim_native)
