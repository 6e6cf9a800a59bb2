# The examples and the GPU tests need nvcc; the shim and the command do not. CUPROFILE_HAVE_NVCC says whether it is here.
set(CUPROFILE_HAVE_NVCC OFF)
if(CUPROFILE_CUDA_PROGRAMS)
  find_program(CUPROFILE_NVCC nvcc PATHS ${CUPROFILE_TOOLKIT_ROOTS} PATH_SUFFIXES bin NO_DEFAULT_PATH)
  if(CUPROFILE_NVCC AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUPROFILE_NVCC} CACHE FILEPATH "CUDA compiler")
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    set(CUPROFILE_HAVE_NVCC ON)
  else()
    message(STATUS "No nvcc: the examples and the GPU tests are left out")
  endif()
endif()

if(CUPROFILE_HAVE_NVCC)
  # A cluster's login node has no GPU to ask, so the default is every GPU that this nvcc knows.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "GPUs to compile for, such as 90; OFF is all")
  endif()
  enable_language(CUDA)
endif()

# cuprofile_add_cuda_program(TARGET source...)
#
# A program with line information and the static CUDA runtime, as users' programs usually are.
function(cuprofile_add_cuda_program target)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-arch=all-major>)
  endif()
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
endfunction()
