# Finds the CUDA Toolkit's headers. Nothing links to NVIDIA's libraries, which are opened at run time, so this needs
# neither nvcc nor a driver; CMake's own FindCUDAToolkit needs the one or a version file, and the runtime library.
#
#   NVIDIA's layout   ROOT/include, and CUPTI there or in ROOT/extras/CUPTI/{include,lib64}
#   Debian's          /usr/include and /usr/lib/TRIPLET
#   conda-forge's     ROOT/targets/PLATFORM/{include,lib}

# Forgets what was found, so that the next run can be pointed at another toolkit.
function(refuse_toolkit)
  unset(CUPROFILE_CUDA_INCLUDE CACHE)
  unset(CUPROFILE_CUPTI_INCLUDE CACHE)
  unset(CUPROFILE_NVTX_INCLUDE CACHE)
  message(FATAL_ERROR ${ARGN})
endfunction()

# A toolkit that the user names is the only one searched: headers of two versions must not be mixed.
if(NOT CUDAToolkit_ROOT AND DEFINED ENV{CUDAToolkit_ROOT})
  set(CUDAToolkit_ROOT $ENV{CUDAToolkit_ROOT})
endif()
if(CUDAToolkit_ROOT)
  set(CUPROFILE_TOOLKIT_ROOTS ${CUDAToolkit_ROOT})
else()
  set(CUPROFILE_TOOLKIT_ROOTS $ENV{CUDA_HOME} $ENV{CUDA_PATH})
  find_program(nvcc_on_path nvcc NO_CACHE)
  if(nvcc_on_path)
    file(REAL_PATH ${nvcc_on_path} nvcc_file)
    cmake_path(GET nvcc_file PARENT_PATH nvcc_dir)
    cmake_path(GET nvcc_dir PARENT_PATH nvcc_root)
    list(APPEND CUPROFILE_TOOLKIT_ROOTS ${nvcc_root})
  endif()
  list(APPEND CUPROFILE_TOOLKIT_ROOTS $ENV{CONDA_PREFIX} ${CMAKE_PREFIX_PATH} /usr/local/cuda /opt/cuda /usr)
endif()

set(platforms targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND platforms targets/sbsa-linux)
endif()
set(only_there NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)

list(TRANSFORM platforms APPEND /include OUTPUT_VARIABLE platform_includes)
find_path(CUPROFILE_CUDA_INCLUDE cuda.h
  PATHS ${CUPROFILE_TOOLKIT_ROOTS} PATH_SUFFIXES include ${platform_includes} ${only_there})
if(NOT CUPROFILE_CUDA_INCLUDE)
  list(JOIN CUPROFILE_TOOLKIT_ROOTS ", " searched)
  refuse_toolkit("cuda.h was not found under ${searched}. Install nvidia-cuda-dev (Debian, Ubuntu), "
    "cuda-toolkit (NVIDIA) or cuda-cudart-dev (conda-forge), or name the toolkit with -DCUDAToolkit_ROOT=DIR.")
endif()

cmake_path(GET CUPROFILE_CUDA_INCLUDE PARENT_PATH toolkit)
find_path(CUPROFILE_CUPTI_INCLUDE cupti.h
  PATHS ${toolkit} ${toolkit}/extras/CUPTI ${toolkit}/../../extras/CUPTI PATH_SUFFIXES include ${only_there})
if(NOT CUPROFILE_CUPTI_INCLUDE)
  refuse_toolkit("cupti.h was not found in the toolkit at ${toolkit}. Install libcupti-dev (Debian, Ubuntu), "
    "cuda-cupti-dev-X-Y (NVIDIA) or cuda-cupti-dev (conda-forge).")
endif()

# The range profiler's header came with CUDA 12.6.
if(NOT EXISTS ${CUPROFILE_CUPTI_INCLUDE}/cupti_range_profiler.h)
  refuse_toolkit("The CUPTI headers in ${CUPROFILE_CUPTI_INCLUDE} are older than CUDA 12.6, as those of Debian 12 and "
    "Ubuntu 24.04 are. Install a later toolkit (cuda-toolkit from NVIDIA, or cuda-cupti-dev and cuda-cudart-dev "
    "from conda-forge) and name it with -DCUDAToolkit_ROOT=DIR.")
endif()

if(NOT EXISTS ${CUPROFILE_CUDA_INCLUDE}/crt/host_defines.h)
  refuse_toolkit("crt/host_defines.h was not found in ${CUPROFILE_CUDA_INCLUDE}. Install cuda-crt-X-Y (NVIDIA) or "
    "cuda-crt (conda-forge).")
endif()

# NVTX is only headers, which suit every CUPTI, so they may come from elsewhere.
find_path(CUPROFILE_NVTX_INCLUDE nvtx3/nvToolsExt.h
  PATHS ${toolkit} ${CMAKE_PREFIX_PATH} PATH_SUFFIXES include ${platform_includes} ${only_there})
if(NOT CUPROFILE_NVTX_INCLUDE)
  refuse_toolkit("nvtx3/nvToolsExt.h was not found in the toolkit at ${toolkit}. Install cuda-nvtx-X-Y (NVIDIA) or "
    "cuda-nvtx-dev (conda-forge).")
endif()

cmake_path(GET CUPROFILE_CUPTI_INCLUDE PARENT_PATH cupti_root)
find_library(CUPROFILE_CUPTI_LIBRARY cupti
  PATHS ${cupti_root} PATH_SUFFIXES lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE} lib ${only_there})
message(STATUS "CUPTI: headers in ${CUPROFILE_CUPTI_INCLUDE}, library ${CUPROFILE_CUPTI_LIBRARY}")

add_library(cuprofile_cuda_headers INTERFACE)
target_include_directories(cuprofile_cuda_headers SYSTEM INTERFACE
  ${CUPROFILE_CUDA_INCLUDE} ${CUPROFILE_CUPTI_INCLUDE} ${CUPROFILE_NVTX_INCLUDE})
