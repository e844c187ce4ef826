find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

cujit_add_program(check_corpus SOURCES corpus/host_cases.cpp LIBRARIES cujit::cujit)
# Findings about host calls get their lines from the debug information.
target_compile_options(check_corpus PRIVATE -g1)
add_test(NAME sim.check.corpus COMMAND Python3::Interpreter
  "${CMAKE_CURRENT_SOURCE_DIR}/run_corpus.py" $<TARGET_FILE:check_corpus> --cujit $<TARGET_FILE:cujit::cli>)
cujit_add_program(check_threads SOURCES threads_test.cpp LIBRARIES cujit::cujit)
add_test(NAME sim.check.command COMMAND Python3::Interpreter
  "${CMAKE_CURRENT_SOURCE_DIR}/command_test.py" $<TARGET_FILE:cujit::cli> $<TARGET_FILE:check_corpus>
  $<TARGET_FILE:check_threads> $<TARGET_FILE:cujit_sim_preload>)

# CUB, cooperative groups, libcu++, locks and flags come out clean.
cujit_add_program(check_kernels SOURCES run_kernels.cpp LIBRARIES cujit::cujit)
set(kernels idioms.cu groups.cu language.cu libraries.cu matrices.cu block_algorithms.cu pipelines.cu)
list(TRANSFORM kernels PREPEND ../exec/kernels/ FOR 1 4)
cujit_add_gpu_test(NAME sim.check.clean COMMAND check_kernels ${kernels} MODE sim CHECK all
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

cujit_add_gpu_test(NAME sim.check.clean_hopper COMMAND check_kernels hopper.cu pipelines.cu MODE sim
  PROFILE h200 CHECK all WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

cujit_add_test_program(check_transfers SOURCES transfers_test.cpp
  LIBRARIES cujit_sim_driver cujit::cuda_headers)
cujit_add_gpu_test(NAME sim.check.transfers COMMAND check_transfers MODE sim CHECK uninit)

cujit_add_test_program(sim_check_test SOURCES finding_test.cpp LIBRARIES cujit_sim_check)
target_compile_definitions(sim_check_test PRIVATE CUDA_INCLUDE_FOLDER="${CUJIT_CUDA_INCLUDE_DIR}")
add_test(NAME sim.check.findings COMMAND sim_check_test)

set_tests_properties(sim.check.corpus sim.check.command sim.check.clean sim.check.clean_hopper
  PROPERTIES ENVIRONMENT "CUJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
