cujit_add_program(saxpy SOURCES saxpy.cpp LIBRARIES cujit::cujit)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.saxpy CHECK all COMMAND saxpy)
endif()
