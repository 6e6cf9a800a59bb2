#include "cli/analysis/names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "shim/log/escape.hpp"
#include "shim/support/text.hpp"

namespace cuprofile::cli {

std::string demangle(std::string_view method) {
  std::string name = unescape_cell(method);
  // Without the prefix, a kernel called `f` would come back as the type `float`.
  if (!name.starts_with("_Z") || name.find('\0') != std::string::npos) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : name;
}

NameBook::NameBook(const std::string& pattern, bool keep_mangled) : keep_mangled_(keep_mangled) {
  try {
    if (!pattern.empty()) pattern_.emplace(pattern);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(concat("--kernel: '", pattern, "' is no regular expression: ", error.what()));
  }
}

const Name& NameBook::find(std::string_view method) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_method_.find(method); known != by_method_.end()) return *known->second;

  Name& name = names_.emplace_back(Name{std::string(method), demangle(method), kind_of(method)});
  name.selected = !pattern_ || pattern_->found_in(name.text) || pattern_->found_in(name.method);
  if (keep_mangled_) name.text = name.method;
  by_method_.emplace(name.method, &name);
  return name;
}

}  // namespace cuprofile::cli
