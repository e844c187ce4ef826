# Defines cujit::cuda_headers: the CUDA headers, with no library attached.
# FindCUDAToolkit would insist on a runtime library, which cujit does not need.

if(TARGET cujit::cuda_headers)
  return()
endif()

find_program(CUJIT_NVCC nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
set(cujit_nvcc_root "")
if(CUJIT_NVCC)
  get_filename_component(cujit_nvcc_root "${CUJIT_NVCC}/../.." ABSOLUTE)
endif()

find_path(CUJIT_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH ENV CUDA_HOME ${cujit_nvcc_root} ENV CONDA_PREFIX
  PATHS /usr/local/cuda /opt/cuda ${cujit_built_with_cuda_headers}
  PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include
    cuda_runtime/include
  NO_CMAKE_FIND_ROOT_PATH
  DOC "The folder that holds cuda.h")
if(NOT CUJIT_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "cujit needs the CUDA headers (12.0 or later), and cuda.h was not found. "
    "Set CUDA_PATH to a toolkit, or CUJIT_CUDA_INCLUDE_DIR to the folder that holds cuda.h.")
endif()

add_library(cujit::cuda_headers INTERFACE IMPORTED GLOBAL)
target_include_directories(cujit::cuda_headers INTERFACE "${CUJIT_CUDA_INCLUDE_DIR}")
