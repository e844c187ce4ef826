find_path(CUJIT_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(fault|failing_call)_test.cpp$")
cujit_add_test_program(core_tests SOURCES ${sources} LIBRARIES cujit::cujit ${CMAKE_DL_LIBS})
target_include_directories(core_tests SYSTEM PRIVATE "${CUJIT_DLPACK_INCLUDE_DIR}")
cujit_add_gpu_test(NAME core COMMAND core_tests CHECK all)
# It fills the device. And the driver's compiler leaves no log when its own cache has the result.
set_tests_properties(core PROPERTIES RUN_SERIAL TRUE ENVIRONMENT CUDA_CACHE_DISABLE=1)
cujit_add_gpu_test(NAME core.clusters COMMAND core_tests --gtest_filter=*Clusters* PROFILE h200 CHECK all)

# Apart, because its kernels are wrong on purpose.
cujit_add_test_program(fault_tests SOURCES fault_test.cpp LIBRARIES cujit::cujit)
cujit_add_gpu_test(NAME core.fault COMMAND fault_tests ALLOW_FAULTS)

# Apart, because it forks, so must not have opened the driver.
cujit_add_test_program(failing_call_tests SOURCES failing_call_test.cpp LIBRARIES cujit::cujit)
if(CUJIT_BUILD_SIM)
  cujit_add_gpu_test(NAME core.failing_call COMMAND failing_call_tests MODE sim)
endif()
