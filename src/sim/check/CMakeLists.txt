# The files in host/ observe the machine, so they are built with that in ../process.
file(GLOB sources CONFIGURE_DEPENDS *.cpp async/*.cpp kernel/*.cpp race/*.cpp trial/*.cpp)
add_library(cujit_sim_check STATIC ${sources})
cujit_configure_target(cujit_sim_check)
target_link_libraries(cujit_sim_check
  PUBLIC cujit_sim_exec cujit_sim_config PRIVATE cujit_sim_report ${CMAKE_DL_LIBS})
cujit_compile_together(cujit_sim_check)

find_path(CUJIT_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(CUJIT_LIBDW_LIBRARY dw)
option(CUJIT_WITH_LIBDW "Give host calls in findings their source lines, if libdw is found" ON)
if(CUJIT_WITH_LIBDW AND CUJIT_LIBDW_INCLUDE_DIR AND CUJIT_LIBDW_LIBRARY)
  target_compile_definitions(cujit_sim_check PUBLIC CUJIT_HAS_LIBDW)
  target_include_directories(cujit_sim_check SYSTEM PRIVATE "${CUJIT_LIBDW_INCLUDE_DIR}")
  target_link_libraries(cujit_sim_check PRIVATE "${CUJIT_LIBDW_LIBRARY}")
elseif(CUJIT_WITH_LIBDW)
  cujit_leave_out("source lines for host calls in findings" "they need libdw (libdw-dev)")
endif()
