cujit_add_program(resample SOURCES resample.cpp LIBRARIES cujit::format)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.resample CHECK all COMMAND resample)
  set_tests_properties(example.resample PROPERTIES
    ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
