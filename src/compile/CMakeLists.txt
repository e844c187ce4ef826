file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/worker/main\\.cpp$")
target_sources(cujit PRIVATE ${sources})

# The worker is embedded, so that a static program or a Python wheel needs no second file.
cujit_add_program(cujit_worker
  SOURCES worker/main.cpp nvrtc_job.cpp arch.cpp pch/store.cpp
          ../loader/error.cpp ../loader/nvrtc_api.cpp ../platform/file.cpp
  LIBRARIES cujit::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
foreach(part IN ITEMS channel environment file process shared_library toolkit_names unnamed_file)
  target_sources(cujit_worker PRIVATE ../platform/${cujit_system}/${part}.cpp)
endforeach()
target_include_directories(cujit_worker PRIVATE .. "${PROJECT_SOURCE_DIR}/include")
if(NOT MSVC)
  # NVRTC lifts the limit on the stack, and a worker may inherit that. ThreadSanitizer would then
  # start it again by its path, which it does not have.
  target_compile_options(cujit_worker PRIVATE -Os -ffunction-sections -fno-sanitize=thread)
  target_link_options(cujit_worker PRIVATE -s LINKER:--gc-sections -fno-sanitize=thread)
endif()
set_target_properties(cujit_worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

set(image "${CMAKE_CURRENT_BINARY_DIR}/worker_image.cpp")
set(embed "${CMAKE_CURRENT_SOURCE_DIR}/worker/embed.cmake")
add_custom_command(OUTPUT "${image}"
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=$<TARGET_FILE:cujit_worker>" "-DOUTPUT=${image}" -P "${embed}"
  DEPENDS cujit_worker "${embed}"
  VERBATIM)
add_library(cujit_worker_image OBJECT "${image}")
cujit_configure_target(cujit_worker_image)
target_include_directories(cujit_worker_image PRIVATE ..)
target_sources(cujit PRIVATE $<TARGET_OBJECTS:cujit_worker_image>)
