# Raw driver API tests. The same program runs on a GPU and on the simulator.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
cujit_add_test_program(sim_driver_test SOURCES ${sources}
  LIBRARIES cujit::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
# The simulator's libcuda.so.1 stands in at link time only. With no RPATH, the program gets the real
# driver unless `cujit sim` runs it.
target_link_libraries(sim_driver_test PRIVATE $<TARGET_SONAME_FILE:cujit_sim_driver>)
add_dependencies(sim_driver_test cujit_sim_driver)
set_target_properties(sim_driver_test PROPERTIES SKIP_BUILD_RPATH ON)
cujit_add_gpu_test(NAME sim.driver COMMAND sim_driver_test)
