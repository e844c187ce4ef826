set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "cujit: MPI was not found, so its example is left out")
  return()
endif()

cujit_add_program(mpi_compile SOURCES mpi_compile.cpp LIBRARIES cujit::cujit MPI::MPI_CXX)

if(CUJIT_BUILD_TESTS AND MPIEXEC_EXECUTABLE)
  set(cache "${CMAKE_CURRENT_BINARY_DIR}/cache")
  add_test(NAME example.mpi.empty_cache COMMAND "${CMAKE_COMMAND}" -E rm -rf "${cache}")
  add_test(NAME example.mpi
    COMMAND ${expect_output} 0 "1 of 4 ranks compiled, and all have the same code"
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:mpi_compile>)
  # Lets Open MPI 4 and 5 run four ranks in a small container, with no network. It frees little at
  # exit, from libraries that it has unloaded by then.
  set(environment "CUJIT_CACHE_DIR=${cache}" CUJIT_CACHE=on ASAN_OPTIONS=detect_leaks=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "OMPI_MCA_btl=^tcp,openib"
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(example.mpi.empty_cache PROPERTIES FIXTURES_SETUP mpi_cache)
  set_tests_properties(example.mpi PROPERTIES
    FIXTURES_REQUIRED mpi_cache
    ENVIRONMENT "${environment}")
endif()
