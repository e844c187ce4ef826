# Each header here has one implementation in each system's folder.
file(GLOB sources CONFIGURE_DEPENDS posix/*.cpp)
target_sources(cujit PRIVATE ${sources})
