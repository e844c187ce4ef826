find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
# xxHash is used header-only, so users of the installed library do not link it.
find_path(CUJIT_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(CUJIT_BUILD_CLI)
  find_package(nlohmann_json 3.10 REQUIRED)
endif()

add_library(cujit)
add_library(cujit::cujit ALIAS cujit)
cujit_configure_target(cujit)
set_target_properties(cujit PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(cujit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_include_directories(cujit SYSTEM PRIVATE "${CUJIT_XXHASH_INCLUDE_DIR}")
target_link_libraries(cujit
  PUBLIC cujit::cuda_headers fmt::fmt
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(BUILD_SHARED_LIBS)
  target_compile_definitions(cujit PUBLIC CUJIT_SHARED)
endif()

cujit_add_subdirectories()

# For tests and benchmarks that call what a shared library hides: the same objects in an archive.
if(BUILD_SHARED_LIBS)
  add_library(cujit_internals STATIC EXCLUDE_FROM_ALL
    $<TARGET_OBJECTS:cujit> $<TARGET_OBJECTS:cujit_worker_image>)
  set_target_properties(cujit_internals PROPERTIES LINKER_LANGUAGE CXX)
  target_compile_features(cujit_internals INTERFACE cxx_std_20)
  target_include_directories(cujit_internals INTERFACE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(cujit_internals
    INTERFACE cujit::cuda_headers fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
else()
  add_library(cujit_internals ALIAS cujit)
endif()
