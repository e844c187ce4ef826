file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(cujit PRIVATE ${sources})

# The names of the device attributes, taken from the headers in use so that none is ever missing.
file(READ "${CUJIT_CUDA_INCLUDE_DIR}/cuda.h" header)
string(REGEX MATCHALL "\n +CU_DEVICE_ATTRIBUTE_[A-Z0-9_]+ *= *[0-9]+" enumerators "${header}")
set(rows "")
set(ids "")
foreach(enumerator IN LISTS enumerators)
  string(REGEX MATCH "ATTRIBUTE_([A-Z0-9_]+) *= *([0-9]+)" _ "${enumerator}")
  if(NOT CMAKE_MATCH_2 IN_LIST ids)  # Later names for a number are aliases.
    list(APPEND ids ${CMAKE_MATCH_2})
    string(TOLOWER "${CMAKE_MATCH_1}" name)
    string(APPEND rows "{CU_DEVICE_ATTRIBUTE_${CMAKE_MATCH_1}, \"${name}\", 0},\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/device_attributes.inc CONTENT "${rows}")
target_include_directories(cujit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
