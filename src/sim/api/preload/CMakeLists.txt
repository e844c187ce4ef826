# For LD_PRELOAD. Loading the simulator's libraries first makes them answer to NVIDIA's names.
cujit_sim_add_library(cujit_sim_preload cujit-sim preload.cpp)
target_link_options(cujit_sim_preload PRIVATE LINKER:--no-as-needed)
target_link_libraries(cujit_sim_preload PRIVATE cujit_sim_machine cujit_sim_driver
  $<TARGET_NAME_IF_EXISTS:cujit_sim_runtime> $<TARGET_NAME_IF_EXISTS:cujit_sim_nvml>)
