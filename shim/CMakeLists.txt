# Plain values and functions, shared with the command and tested without a GPU.
add_library(cuprofile_core STATIC
  log/columns.cpp
  log/escape.cpp
  log/row_format.cpp
)
target_include_directories(cuprofile_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(cuprofile_core PUBLIC CUPROFILE_VERSION="${PROJECT_VERSION}")
set_target_properties(cuprofile_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
