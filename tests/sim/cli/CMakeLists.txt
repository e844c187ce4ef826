# Stands for NVIDIA's driver: it has one device, and a name that the simulator never gives.
add_library(sim_cli_other_driver SHARED other_driver.cpp)
target_link_libraries(sim_cli_other_driver PRIVATE cujit::cuda_headers)
set_target_properties(sim_cli_other_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/other")

# It finds that driver by DT_RPATH, which not even LD_LIBRARY_PATH overrides.
cujit_add_program(sim_cli_client SOURCES client.cpp
  LIBRARIES sim_cli_other_driver cujit::cuda_headers ${CMAKE_DL_LIBS})
target_link_options(sim_cli_client PRIVATE LINKER:--disable-new-dtags)

add_test(NAME sim.cli COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/sim_test.sh"
  $<TARGET_FILE:cujit::cli> $<TARGET_FILE:sim_cli_client> $<TARGET_SONAME_FILE:sim_cli_other_driver>
  "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}/cmake/functions")

# A user's program with AddressSanitizer, on a simulator without it.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  cujit_add_program(sanitized_saxpy SOURCES "${PROJECT_SOURCE_DIR}/examples/saxpy/saxpy.cpp"
    LIBRARIES cujit::cujit)
  target_link_options(sanitized_saxpy PRIVATE -fsanitize=address)
  cujit_add_gpu_test(NAME sim.cli.sanitized COMMAND sanitized_saxpy MODE sim)
endif()
