# Each header here has one implementation in each system's folder.
file(GLOB sources CONFIGURE_DEPENDS ${cujit_system}/*.cpp)
target_sources(cujit PRIVATE file.cpp ${sources})

if(WIN32)
  # The worker runs from a folder of its own, where no runtime's DLL is.
  target_sources(cujit_worker PRIVATE windows/scratch_folder.cpp windows/security.cpp
    windows/helper_process.cpp windows/system.cpp)
  set_target_properties(cujit_worker PROPERTIES MSVC_RUNTIME_LIBRARY MultiThreaded)
  target_link_options(cujit_worker PRIVATE $<$<BOOL:${MINGW}>:-static>)
  foreach(target IN ITEMS cujit cujit_worker)
    target_link_libraries(${target} PRIVATE advapi32)
  endforeach()
endif()
