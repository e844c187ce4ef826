cujit_add_test_program(sim_ptx_test SOURCES parser_test.cpp LIBRARIES cujit_sim_ptx)
add_test(NAME sim_ptx COMMAND sim_ptx_test)
