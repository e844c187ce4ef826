# The tool reads the settings too, so they are part of cujit_sim_config. The files in host/ observe
# the machine, and are part of it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp kernel/*.cpp)
list(FILTER sources EXCLUDE REGEX "/settings\\.cpp$")
add_library(cujit_sim_check STATIC ${sources})
cujit_configure_target(cujit_sim_check)
target_link_libraries(cujit_sim_check
  PUBLIC cujit_sim_exec cujit_sim_config
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_source_files_properties(finding.cpp host_stack.cpp regions.cpp PROPERTIES COMPILE_OPTIONS -O1)
