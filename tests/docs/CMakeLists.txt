# Compiles the C++ in the README and the manual.

if(NOT CUJIT_BUILD_CLI OR CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_path(CUJIT_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set(sources "")
foreach(page IN LISTS pages)
  get_filename_component(name "${page}" NAME_WE)
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  add_custom_command(OUTPUT ${name}.cpp
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/snippets.py" "${page}" ${name}.cpp
    DEPENDS "${page}" snippets.py VERBATIM)
endforeach()

add_library(doc_snippets OBJECT ${sources})
target_link_libraries(doc_snippets PRIVATE cujit::format)
target_include_directories(doc_snippets PRIVATE ..)
target_include_directories(doc_snippets SYSTEM PRIVATE "${CUJIT_DLPACK_INCLUDE_DIR}")
# Inside a namespace, a snippet's `main` is an ordinary function that returns nothing.
target_compile_options(doc_snippets PRIVATE
  "$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0;-Wno-return-type;-Wno-unused-value>")

cujit_embed_sources(doc_snippets SOURCES saxpy.cu)
cujit_precompile(doc_snippets SOURCES saxpy.cu ARCHS 75 KERNELS "saxpy<float>")
