# What building cujit, as opposed to using it, needs to know about the CUDA headers.

file(STRINGS "${CUJIT_CUDA_INCLUDE_DIR}/cuda.h" cujit_cuda_version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" cujit_cuda_version "${cujit_cuda_version}")
if(cujit_cuda_version LESS 12000)
  message(FATAL_ERROR "cujit needs the headers of CUDA 12.0 or later, but those in "
    "${CUJIT_CUDA_INCLUDE_DIR} are older. Set CUJIT_CUDA_INCLUDE_DIR to a newer toolkit's.")
endif()
set(cujit_has_cuda_13 FALSE)
if(cujit_cuda_version GREATER_EQUAL 13000)
  set(cujit_has_cuda_13 TRUE)
endif()

# A toolkit keeps these beside cuda.h; the CUDA 12 wheels have a folder each.
function(cujit_need_toolkit_header header wheel)
  if(EXISTS "${CUJIT_CUDA_INCLUDE_DIR}/${header}")
    return()
  endif()
  cmake_path(SET folder NORMALIZE "${CUJIT_CUDA_INCLUDE_DIR}/../../${wheel}/include")
  if(NOT EXISTS "${folder}/${header}")
    message(FATAL_ERROR "cujit needs ${header}, which is not in ${CUJIT_CUDA_INCLUDE_DIR}. "
      "Install the toolkit's ${wheel} component with its headers.")
  endif()
  target_include_directories(cujit::cuda_headers INTERFACE "${folder}")
endfunction()

cujit_need_toolkit_header(nvrtc.h cuda_nvrtc)
cujit_need_toolkit_header(nvJitLink.h nvjitlink)
