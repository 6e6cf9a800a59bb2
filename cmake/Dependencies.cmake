# Finds a CMake package, or stops and names what to install.
macro(cuprofile_require package debian_name conda_name)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} was not found. Install ${debian_name} (Debian, Ubuntu) or ${conda_name} "
      "(conda-forge), or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endmacro()

find_package(Threads REQUIRED)
cuprofile_require(yaml-cpp libyaml-cpp-dev yaml-cpp)
cuprofile_require(CLI11 libcli11-dev cli11)
cuprofile_require(fmt libfmt-dev fmt)
cuprofile_require(nlohmann_json nlohmann-json3-dev nlohmann_json)
cuprofile_require(ZLIB zlib1g-dev zlib)
if(CUPROFILE_TESTS)
  cuprofile_require(doctest doctest-dev doctest)
endif()

# Debian 12 names the target without its namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
