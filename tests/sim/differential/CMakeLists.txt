find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp cases/*.cpp)
cujit_add_program(differential SOURCES ${sources}
  LIBRARIES cujit::cujit CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(differential PRIVATE CUJIT_DIFFERENTIAL_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(differential PRIVATE -O0)
