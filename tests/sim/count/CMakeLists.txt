cujit_add_test_program(sim_count_names_test SOURCES names_test.cpp LIBRARIES cujit_sim_report)
add_test(NAME sim.count.names COMMAND sim_count_names_test)

find_program(CUJIT_GENHTML genhtml)
if(NOT TARGET sim_memory_client OR NOT CUJIT_GENHTML)
  cujit_leave_out("the tests of coverage and counters"
    "they need the programs of tests/sim/clients, and genhtml (lcov)")
  return()
endif()
cujit_add_program(sim_count_client SOURCES client.cpp LIBRARIES cujit::cujit)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
get_property(environment GLOBAL PROPERTY cujit_client_environment)
foreach(name IN ITEMS coverage counters)
  add_test(NAME sim.count.${name}
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(sim.count.${name} PROPERTIES
    ENVIRONMENT "${environment};CUJIT_GENHTML=${CUJIT_GENHTML}")
  cujit_test_has_other_hosts(sim.count.${name})
endforeach()
