cujit_add_test_program(sim_ptx_test SOURCES parser_test.cpp requirements_test.cpp
  LIBRARIES cujit_sim_ptx)
target_compile_definitions(sim_ptx_test PRIVATE
  CUJIT_FIRST_TARGETS="${CMAKE_CURRENT_SOURCE_DIR}/first_targets.txt")
add_test(NAME sim_ptx COMMAND sim_ptx_test)
