cmake_minimum_required(VERSION 3.22)
project(user CXX CUDA)
enable_testing()

# What find_package(cujit) gives.
include("${CUJIT_FUNCTIONS}/cujit_add_gpu_test.cmake")
include("${CUJIT_FUNCTIONS}/cujit_target_ptx.cmake")
add_executable(cujit::cli IMPORTED)
set_target_properties(cujit::cli PROPERTIES IMPORTED_LOCATION "${CUJIT}" CUJIT_HAS_SIMULATOR TRUE)

add_library(offset STATIC offset.cu)
add_executable(scale scale.cu)
target_compile_definitions(scale PRIVATE WITH_OFFSET FACTOR=5)
target_link_libraries(scale PRIVATE offset)
set_target_properties(offset scale PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

cujit_target_ptx(scale LIBRARIES offset)
cujit_add_gpu_test(NAME scale COMMAND scale MODE sim)
