if(NOT WIN32)
  return()
endif()

# A second process. Like the tests, it has no UTF-8 manifest, since a user's program may have none.
cujit_add_program(windows_client SOURCES client.cpp LIBRARIES cujit_internals)
target_include_directories(windows_client PRIVATE "${PROJECT_SOURCE_DIR}/src")

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
cujit_add_test_program(windows_test SOURCES ${sources} LIBRARIES cujit_internals)
add_dependencies(windows_test windows_client cujit_cli)
add_test(NAME windows COMMAND windows_test)
