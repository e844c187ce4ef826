cujit_add_program(gemm SOURCES gemm.cpp LIBRARIES cujit::format)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.gemm COMMAND gemm PROFILE h200)
  # A GPU that is no sm_90 cannot run it.
  set_tests_properties(example.gemm PROPERTIES SKIP_RETURN_CODE 77)
endif()
