if(NOT CUJIT_BUILD_SIM)
  return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# The outside project is built as this one is, so that it can link its library.
set(settings "")
foreach(name IN ITEMS CMAKE_CXX_COMPILER CMAKE_C_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
    CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS CMAKE_MAKE_PROGRAM BUILD_SHARED_LIBS
    CMAKE_PREFIX_PATH CUJIT_GPU_TEST_MODE fmt_DIR)
  if(${name})
    string(REPLACE ";" "$<SEMICOLON>" value "${${name}}")
    list(APPEND settings "-D${name}=${value}")
  endif()
endforeach()

set(ways Installed)
if(CMAKE_GENERATOR STREQUAL Ninja)  # Only Ninja tells the commands of a part of the build.
  list(APPEND ways Subdirectory)
endif()
foreach(way IN LISTS ways)
  string(TOLOWER package.${way} name)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py" ${way}
      "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" -G "${CMAKE_GENERATOR}" ${settings})
  set_tests_properties(${name} PROPERTIES LABELS gpu)
endforeach()
