find_path(CUJIT_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
cujit_add_test_program(feature_tests SOURCES ${sources} LIBRARIES cujit::cujit)
target_include_directories(feature_tests SYSTEM PRIVATE
  "${CUJIT_DLPACK_INCLUDE_DIR}" "${CUJIT_CUDA_INCLUDE_DIR}/cccl")
cujit_add_gpu_test(NAME features COMMAND feature_tests PROFILE h200 MEMORY 16GiB CHECK all)
# It fills the device, and reserves as many addresses again, of which ThreadSanitizer leaves few.
set_tests_properties(features PROPERTIES RUN_SERIAL TRUE)
