if(NOT CUJIT_BUILD_CLI)
  return()
endif()

cujit_add_program(link_callback SOURCES link_callback.cpp LIBRARIES cujit::cujit)
cujit_precompile(link_callback SOURCES transform.cu ARCHS 75 KERNELS transform FLAGS -dlto)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.link CHECK all COMMAND link_callback)
  set_tests_properties(example.link PROPERTIES
    ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
