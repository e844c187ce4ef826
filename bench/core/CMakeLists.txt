add_library(bench_null_driver MODULE "${PROJECT_SOURCE_DIR}/tests/support/null_driver.cpp")
cujit_configure_target(bench_null_driver)
target_link_libraries(bench_null_driver PRIVATE cujit::cuda_headers)

cujit_add_program(bench_launch SOURCES launch.cpp LIBRARIES cujit::cujit)
cujit_add_program(bench_overhead SOURCES overhead.cpp LIBRARIES cujit::cujit Threads::Threads)
target_compile_definitions(bench_overhead PRIVATE NULL_DRIVER="$<TARGET_FILE:bench_null_driver>")
add_dependencies(bench_overhead bench_null_driver)
cujit_add_program(bench_memory SOURCES memory.cpp LIBRARIES cujit::cujit)
