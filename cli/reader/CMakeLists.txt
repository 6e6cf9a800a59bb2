# From files to rows.
add_library(cuprofile_reader STATIC
  byte_source.cpp cells.cpp damage.cpp find_logs.cpp foreign_file.cpp growing_gzip.cpp header.cpp line_reader.cpp
  log_file.cpp log_reader.cpp notes.cpp parallel.cpp plain_row.cpp record.cpp row_parser.cpp runs.cpp side_table.cpp
  stray_files.cpp)
target_link_libraries(cuprofile_reader
  PUBLIC cuprofile_common fmt::fmt Threads::Threads PRIVATE yaml-cpp::yaml-cpp ZLIB::ZLIB)
