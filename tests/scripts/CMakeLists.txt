cuprofile_add_tests(scripts INTEGRATION
  SOURCES wrapper_test.cpp open_mpi_test.cpp mpich_test.cpp slurm_test.cpp LIBRARIES cuprofile_common cuprofile_fake)
add_dependencies(scripts_tests cuprofile cuprofile_shim)
