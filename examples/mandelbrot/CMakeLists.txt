cujit_add_program(mandelbrot SOURCES mandelbrot.cpp png.cpp LIBRARIES cujit::cujit)
if(CUJIT_BUILD_TESTS)
  cujit_add_gpu_test(NAME example.mandelbrot CHECK all COMMAND mandelbrot mandelbrot.png 150)
  set_tests_properties(example.mandelbrot PROPERTIES
    ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()
