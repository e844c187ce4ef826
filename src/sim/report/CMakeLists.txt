# Linked into the simulator, which keeps the ledger, and into the tool, which reads it.
add_library(cujit_sim_report STATIC ledger.cpp output.cpp report.cpp trace.cpp)
cujit_configure_target(cujit_sim_report)
target_link_libraries(cujit_sim_report
  PUBLIC cujit_sim_config Threads::Threads PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(cujit_sim_report PRIVATE -O1)
