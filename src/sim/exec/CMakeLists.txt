find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(cujit_sim_exec STATIC ${sources})
cujit_configure_target(cujit_sim_exec)
target_link_libraries(cujit_sim_exec PUBLIC cujit_sim_ir Threads::Threads PRIVATE cujit_sim_format ${CMAKE_DL_LIBS})
# Results are bit-exact, so the compiler may not fuse a product into a sum. Rows of registers and
# device memory are read as whichever type an instruction names.
target_compile_options(cujit_sim_exec PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
# Not every function that `write_row` is given can be vectorised, which Clang would warn of.
target_compile_options(cujit_sim_exec PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
cujit_compile_together(cujit_sim_exec APART arithmetic instructions matrix)
