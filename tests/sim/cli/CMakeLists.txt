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

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# Users' programs that are hard on the loader.
function(add_saxpy_linked_with name)
  cujit_add_program(saxpy_with_${name} SOURCES $<TARGET_OBJECTS:sim_cli_saxpy>
    LIBRARIES cujit::cujit ${ARGN})
  cujit_add_gpu_test(NAME sim.cli.${name} COMMAND saxpy_with_${name} MODE sim)
endfunction()

add_library(sim_cli_saxpy OBJECT "${PROJECT_SOURCE_DIR}/examples/saxpy/saxpy.cpp")
cujit_configure_target(sim_cli_saxpy)
target_link_libraries(sim_cli_saxpy PRIVATE cujit::cujit)

add_library(sim_cli_thread_locals SHARED thread_locals.c)
add_saxpy_linked_with(thread_locals -Wl,--no-as-needed sim_cli_thread_locals)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_saxpy_linked_with(asan -fsanitize=address)
  add_saxpy_linked_with(tsan -fsanitize=thread)
  # It cannot see how the uninstrumented libraries synchronize. Here it only has to run.
  set_tests_properties(sim.cli.tsan PROPERTIES ENVIRONMENT TSAN_OPTIONS=report_bugs=0)
endif()
