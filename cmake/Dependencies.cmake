find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
if(CUPROFILE_TESTS)
  find_package(doctest REQUIRED)
endif()

# Debian 12 names the target without its namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Only headers: nothing links to NVIDIA's libraries, which are opened at run time.
find_path(CUPROFILE_CUDA_INCLUDE cuda.h HINTS /usr/local/cuda/include REQUIRED)
find_path(CUPROFILE_CUPTI_INCLUDE cupti.h HINTS /usr/local/cuda/include REQUIRED)
find_library(CUPROFILE_CUPTI_LIBRARY cupti HINTS /usr/local/cuda/lib64)
add_library(cuprofile_cuda_headers INTERFACE)
target_include_directories(cuprofile_cuda_headers SYSTEM INTERFACE
  ${CUPROFILE_CUDA_INCLUDE} ${CUPROFILE_CUPTI_INCLUDE})
