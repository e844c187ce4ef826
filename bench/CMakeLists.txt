find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

include_directories(.)
cujit_add_subdirectories()
