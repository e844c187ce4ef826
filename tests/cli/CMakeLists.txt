if(NOT CUJIT_BUILD_CLI)
  return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_test(NAME cli.compile
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compile_test.py"
    $<TARGET_FILE:cujit::cli>)
