cujit_add_program(sim_matrix_workload SOURCES workload.cpp LIBRARIES cujit::format)
target_include_directories(sim_matrix_workload PRIVATE "${PROJECT_SOURCE_DIR}/examples")
# The baseline is a plain loop at -O2.
target_compile_options(sim_matrix_workload PRIVATE -O2)
