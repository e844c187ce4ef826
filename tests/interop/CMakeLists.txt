# cujit beside other users of the GPU. What needs NVIDIA's libraries or PyTorch runs only on a real
# one, so it is registered only when CUJIT_GPU_TEST_MODE is gpu.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(CUJIT_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

foreach(name IN ITEMS first_extension second_extension)
  Python3_add_library(${name} MODULE extension.cpp)
  cujit_configure_target(${name})
  target_link_libraries(${name} PRIVATE cujit::cujit)
  target_include_directories(${name} SYSTEM PRIVATE "${CUJIT_DLPACK_INCLUDE_DIR}")
  target_compile_definitions(${name} PRIVATE NAME="${name}" INITIALIZE=PyInit_${name})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

set(run_python "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/extensions_test.py"
  "${CMAKE_CURRENT_BINARY_DIR}")
if(BUILD_SHARED_LIBS)
  list(APPEND run_python --shared)
endif()
cujit_add_gpu_test(NAME interop.extensions COMMAND ${run_python})
set_tests_properties(interop.extensions PROPERTIES FAIL_REGULAR_EXPRESSION "cujit: ")
cujit_test_has_other_hosts(interop.extensions)

get_filename_component(toolkit "${CUJIT_CUDA_INCLUDE_DIR}" DIRECTORY)
find_library(CUJIT_CUDART cudart HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_library(CUJIT_CUBLAS cublas HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
if(CUJIT_CUDART AND CUJIT_CUBLAS)
  cujit_add_test_program(runtime_interop_tests SOURCES runtime_test.cpp
    LIBRARIES cujit::cujit "${CUJIT_CUDART}" "${CUJIT_CUBLAS}")
endif()

if(CUJIT_GPU_TEST_MODE STREQUAL "gpu")
  cujit_add_gpu_test(NAME interop.runtime COMMAND runtime_interop_tests)
  cujit_add_gpu_test(NAME interop.pytorch COMMAND ${run_python} --pytorch)
  set_tests_properties(interop.pytorch PROPERTIES FAIL_REGULAR_EXPRESSION "cujit: ")
endif()
