option(CUJIT_WITH_LLVM "Build the simulator's native engine, if LLVM 19 is found" ON)
if(NOT CUJIT_WITH_LLVM)
  return()
endif()
find_program(CUJIT_LLVM_CONFIG NAMES llvm-config-19 llvm-config)
function(ask_llvm variable)
  execute_process(COMMAND "${CUJIT_LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_llvm(version --version)
ask_llvm(headers --includedir)
ask_llvm(archives --link-static --libfiles orcjit native passes)
find_library(CUJIT_ZLIB_LIBRARY z)
find_library(CUJIT_ZSTD_LIBRARY zstd)
if(NOT version MATCHES "^19\\." OR NOT archives OR NOT EXISTS "${headers}/llvm-c/LLJIT.h"
   OR NOT CUJIT_ZLIB_LIBRARY OR NOT CUJIT_ZSTD_LIBRARY)
  cujit_leave_out("the simulator's native engine" "it needs llvm-19-dev, zlib1g-dev and libzstd-dev")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
cujit_sim_add_library(cujit_sim_native cujit-sim-native ${sources})
target_include_directories(cujit_sim_native SYSTEM PRIVATE "${headers}")
target_link_libraries(cujit_sim_native PRIVATE
  cujit_sim_origin ${archives} "${CUJIT_ZLIB_LIBRARY}" "${CUJIT_ZSTD_LIBRARY}" ${CMAKE_DL_LIBS})
# LLVM is linked in and hidden, so that it never meets another in the process, such as Triton's.
target_link_options(cujit_sim_native PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--gc-sections LINKER:--build-id LINKER:--no-undefined LINKER:--wrap=__cxa_atexit)
cujit_compile_together(cujit_sim_native LEVEL 1 APART plan)
