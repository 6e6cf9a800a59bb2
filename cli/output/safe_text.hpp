#pragma once

#include <string>
#include <string_view>

// A name in a log can hold any bytes. These keep it mere text wherever it is shown.
namespace cuprofile::cli {

/// Valid UTF-8 that cannot steer a terminal: control codes, marks that reorder text, and stray bytes become
/// `%XX`.
std::string terminal_text(std::string_view text);

/// A CSV cell that no spreadsheet takes for a formula.
std::string csv_cell(std::string_view text);

/// The columns that `terminal_text` of it takes, counting one for each character.
std::size_t width_of(std::string_view safe);

/// A `terminal_text` name in `width` columns. What tells least goes first: the return type, the parameters,
/// the namespaces, the innermost template arguments, the end.
std::string fit_name(std::string name, std::size_t width);

}  // namespace cuprofile::cli
