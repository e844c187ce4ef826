# Linked into what runs inside other people's compilers, which have no sanitizer's runtime.
add_library(cujit_sim_support STATIC open_file.cpp private_folder.cpp words.cpp)
cujit_configure_target(cujit_sim_support)
target_include_directories(cujit_sim_support PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_compile_options(cujit_sim_support PRIVATE -fno-sanitize=all)
cujit_compile_together(cujit_sim_support LEVEL 1)

add_library(cujit_sim_format STATIC format.cpp)
cujit_configure_target(cujit_sim_format)
target_link_libraries(cujit_sim_format PUBLIC fmt::fmt)
cujit_compile_together(cujit_sim_format LEVEL 1)
