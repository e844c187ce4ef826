cujit_add_subdirectories()
