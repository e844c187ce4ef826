# The tool links this too. The recorder observes the machine, so it is built with that in ../process.
add_library(cujit_sim_report STATIC
  count_records.cpp coverage.cpp kernel_counters.cpp output.cpp plain_name.cpp report.cpp trace.cpp)
cujit_configure_target(cujit_sim_report)
target_link_libraries(cujit_sim_report
  PUBLIC cujit_sim_config cujit_sim_ledger PRIVATE cujit_sim_support nlohmann_json::nlohmann_json)
cujit_compile_together(cujit_sim_report LEVEL g)
