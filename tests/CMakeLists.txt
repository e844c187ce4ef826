find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

if(WIN32)
  # Most of the time goes to GoogleTest's headers.
  option(CMAKE_UNITY_BUILD "Compile the tests' sources together" ON)
  add_compile_options($<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
  # The others need a GPU or the simulator, and POSIX.
  add_subdirectory(compile)
  add_subdirectory(windows)
else()
  cujit_add_subdirectories()
endif()
