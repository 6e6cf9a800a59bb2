cmake_minimum_required(VERSION 3.22)
project(cuprofile VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(CUPROFILE_TESTS "Build the tests" ON)
option(CUPROFILE_WERROR "Treat compiler warnings as errors" OFF)
set(CUPROFILE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(CompilerOptions)
include(Dependencies)

# The build tree has the install's shape, so the command finds the shim the same way in both.
set(CMAKE_INSTALL_LIBDIR lib)
set(CUPROFILE_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(CUPROFILE_LIB_DIR ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(shim)
add_subdirectory(cli)

if(CUPROFILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
