# The machine and its observers, as the one library that the driver, the runtime and NVML share.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../machine/*.cpp ../check/host/*.cpp ../count/*.cpp)
cujit_sim_add_library(cujit_sim_machine cujit-sim-core ${sources} ../report/recorder.cpp)
set_target_properties(cujit_sim_machine PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(cujit_sim_machine PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(cujit_sim_machine
  PUBLIC cujit::cuda_headers cujit_sim_format Threads::Threads
  PRIVATE cujit_sim_check cujit_sim_config cujit_sim_exec cujit_sim_origin cujit_sim_report)
target_link_options(cujit_sim_machine PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_compile_options(cujit_sim_machine PRIVATE -fno-semantic-interposition)
# Bookkeeping: the time goes to the engine and to memcpy.
cujit_compile_together(cujit_sim_machine LEVEL 1 APART ../check ../count)
