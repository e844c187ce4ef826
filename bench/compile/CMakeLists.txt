cujit_add_program(compile_bench SOURCES compile_bench.cpp LIBRARIES cujit_internals Threads::Threads)
target_include_directories(compile_bench PRIVATE "${PROJECT_SOURCE_DIR}/src")
