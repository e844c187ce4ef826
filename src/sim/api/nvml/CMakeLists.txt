file(GLOB wheel_headers "${PROJECT_BINARY_DIR}/venv/lib/python3*/site-packages/nvidia/*/include")
find_path(CUJIT_NVML_INCLUDE_DIR nvml.h
  HINTS "${CUJIT_CUDA_INCLUDE_DIR}" ${wheel_headers} DOC "The folder that holds nvml.h")
if(NOT CUJIT_NVML_INCLUDE_DIR)
  cujit_leave_out("the simulator's NVML" "nvml.h was not found. Install the nvidia-nvml-dev wheel "
    "into a virtual environment at ${PROJECT_BINARY_DIR}/venv, or set CUJIT_NVML_INCLUDE_DIR")
  return()
endif()

add_library(cujit_nvml_header INTERFACE)
target_include_directories(cujit_nvml_header SYSTEM INTERFACE "${CUJIT_NVML_INCLUDE_DIR}")

set(header "${CUJIT_NVML_INCLUDE_DIR}/nvml.h")
add_custom_command(OUTPUT entries.cpp
  COMMAND "${CMAKE_COMMAND}" "-DHEADER=${header}" -DOUTPUT=entries.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/write-entries.cmake"
  DEPENDS write-entries.cmake ../entries.cmake "${header}" nvml.cpp
  COMMENT "Listing NVML's entry points"
  VERBATIM)

cujit_sim_add_library(cujit_sim_nvml nvidia-ml nvml.cpp "${CMAKE_CURRENT_BINARY_DIR}/entries.cpp")
set_target_properties(cujit_sim_nvml PROPERTIES SOVERSION 1)
target_link_libraries(cujit_sim_nvml PRIVATE cujit_sim_machine cujit_sim_report cujit_nvml_header)
target_compile_options(cujit_sim_nvml PRIVATE -O0)
# A function whose parameters differ from the header's is left undefined.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(cujit_sim_nvml PRIVATE LINKER:--no-undefined)
endif()
