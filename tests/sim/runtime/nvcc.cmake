# Test programs that use the CUDA runtime. They call nvcc themselves, because CMake's CUDA language
# rejects a toolkit made of wheels, whose libraries have no unversioned names.
include_guard()

# The simulator's libcudart.so.13 stands in at link time. With no RPATH, the program gets the real
# one unless `cujit sim` runs it.
function(cujit_link_runtime target)
  target_link_libraries(${target} PRIVATE cujit_sim_runtime cujit::cuda_headers Threads::Threads)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
endfunction()

# cujit_add_nvcc_source(target file [flag...]) adds the object, and its PTX to CUJIT_PTX_FILES.
function(cujit_add_nvcc_source target file)
  get_filename_component(source "${file}" ABSOLUTE)
  get_filename_component(stem "${file}" NAME_WE)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${stem}")
  set(nvcc "${CUJIT_NVCC}" -arch=compute_75 ${ARGN} "${source}")
  add_custom_command(OUTPUT "${output}.o" "${output}.ptx"
    COMMAND ${nvcc} -ptx -o "${output}.ptx"
    COMMAND ${nvcc} -c -Xcompiler -fPIC -o "${output}.o" -MD -MF "${output}.d"
    DEPENDS "${source}" DEPFILE "${output}.d" VERBATIM)
  target_sources(${target} PRIVATE "${output}.o")
  set_property(TARGET ${target} APPEND PROPERTY CUJIT_PTX_FILES "${output}.ptx")
endfunction()
