if(CUJIT_BUILD_TESTS)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  # Takes STATUS REGEX COMMAND... CTest's own match of the output would ignore the exit status.
  set(expect_output "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tests/support/expect_output.py")
endif()

cujit_add_subdirectories()
