find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cases/*.cpp)
cujit_add_program(differential SOURCES ${sources}
  LIBRARIES cujit::cujit CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(differential PRIVATE CUJIT_DIFFERENTIAL_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
cujit_compile_together(differential)

file(GLOB sources CONFIGURE_DEPENDS hopper/*.cpp)
cujit_add_program(differential_hopper SOURCES ${sources} case.cpp operands.cpp results.cpp
  LIBRARIES cujit::cujit CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(differential_hopper PRIVATE
  CUJIT_DIFFERENTIAL_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
cujit_compile_together(differential_hopper)

# The results are a GPU's, so these always run on the simulator.
function(add_differential_test name profile)
  cujit_add_gpu_test(NAME differential_${name} MODE sim PROFILE ${profile}
    COMMAND differential ${ARGN})
  set_tests_properties(differential_${name} PROPERTIES TIMEOUT 1200
    ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endfunction()

if(TARGET cujit::cli)
  set(programs cub curand libdevice language)
  add_differential_test(sm90 h200 --odd-float-mode)
  add_differential_test(sm75 default --target 75 ${programs})
  add_differential_test(sm120 "${CMAKE_CURRENT_SOURCE_DIR}/sm120.json" --target 120a sm100 ${programs})
  add_differential_test(debug h200 --debug ${programs})
  add_differential_test(baseline h200 integer logic compare float half approximate convert
    mma wgmma)
  # For the portable handlers. LLVM would take many minutes to fit all these kernels to SSE2.
  set_property(TEST differential_baseline APPEND PROPERTY
    ENVIRONMENT CUJIT_SIM_BASELINE=1 CUJIT_SIM_ENGINE=interpreter)
  foreach(group IN ITEMS cluster bulk tensor)
    cujit_add_gpu_test(NAME differential_${group} MODE sim PROFILE h200
      CHECK memory race sync uninit COMMAND differential_hopper ${group})
  endforeach()
  cujit_add_gpu_test(NAME differential_invalid MODE sim PROFILE h200 ALLOW_FAULTS
    COMMAND differential_hopper invalid)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  cujit_add_gpu_test(NAME differential_textures MODE sim PROFILE h200
    COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/textures/main.py")
  cujit_test_has_other_hosts(differential_textures)
endif()
