cujit_add_test_program(sim_ir_test SOURCES program_test.cpp LIBRARIES cujit_sim_ir)
add_test(NAME sim_ir COMMAND sim_ir_test)
