include(names.cmake)
cujit_sim_write_names(names.cpp)

# The tool links this too, to refuse a bad setting before it starts a command.
add_library(cujit_sim_config STATIC
  config.cpp identity.cpp profile.cpp ../check/settings.cpp "${CMAKE_CURRENT_BINARY_DIR}/names.cpp")
cujit_configure_target(cujit_sim_config)
target_include_directories(cujit_sim_config PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(cujit_sim_config
  PUBLIC cujit::cuda_headers fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(cujit_sim_config PRIVATE -O1)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../check/host/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(config|identity|profile)\\.cpp$")
cujit_sim_add_library(cujit_sim_machine cujit-sim-core ${sources})
set_target_properties(cujit_sim_machine PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(cujit_sim_machine PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(cujit_sim_machine
  PUBLIC cujit::cuda_headers fmt::fmt Threads::Threads
  PRIVATE cujit_sim_check cujit_sim_config cujit_sim_exec cujit_sim_ptx cujit_sim_report)
# Bookkeeping: the time goes to the engine and to memcpy.
target_compile_options(cujit_sim_machine PRIVATE -O1 -fno-semantic-interposition)
