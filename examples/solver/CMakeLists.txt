cujit_add_program(solver SOURCES solver.cpp LIBRARIES cujit::format)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.solver CHECK all COMMAND solver)
  set_tests_properties(example.solver PROPERTIES
    ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
