#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <vector>

// What the shim wrote, read without any of the product's code.
namespace cuprofile::test {

/// Prints in a failed check.
struct Strings : std::vector<std::string> {
  using std::vector<std::string>::vector;
  Strings(std::vector<std::string> strings) : std::vector<std::string>(std::move(strings)) {}
};
std::ostream& operator<<(std::ostream& stream, const Strings& strings);

bool has(const std::string& text, const std::string& part);

/// The rows of a CSV file or of a key=value log. A row with more cells than columns throws.
struct Table {
  Strings columns;
  std::vector<std::map<std::string, std::string>> rows;

  /// Empty where a row has no value.
  Strings column(const std::string& name) const;
  long long sum(const std::string& name) const;
  Table where(const std::string& name, const std::string& value) const;
  long size() const { return static_cast<long>(rows.size()); }
};

Table read_table(const std::filesystem::path& path);

/// A notes file, by paths such as `lost.no_times` and `counters.0.name`.
class Notes {
 public:
  explicit Notes(const std::filesystem::path& path);

  bool exists() const { return !values_.empty(); }
  /// `null` for a null, and empty for no such path.
  std::string operator[](const std::string& path) const;
  long number(const std::string& path) const;
  Strings all_below(const std::string& path) const;
  long total(const std::string& path) const;
  bool says(const std::string& words) const;

 private:
  std::map<std::string, std::string> values_;
};

/// A cut last line is left out.
struct Log : Table {
  explicit Log(const std::filesystem::path& path);

  std::string text;
  Strings warnings;
  Strings header;  ///< The `#` lines and the column line.
  Strings lines;   ///< The rows as written.
  Notes notes;

  Strings methods() const { return column("method"); }
  bool ends_in_whole_line() const { return text.empty() || text.back() == '\n'; }
  long rows_and_lost() const { return size() + notes.total("lost"); }
};

}  // namespace cuprofile::test
