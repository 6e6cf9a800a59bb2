#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

namespace cuprofile {

/// A loaded module's ELF image, which it borrows. What is damaged or absent reads as empty.
class Cubin {
 public:
  struct Function {
    std::string_view name;
    std::string_view code;
    bool is_kernel;
  };

  /// What each thread of a function keeps in local memory: spilled registers, and arrays.
  struct Frame {
    std::string_view function;
    std::uint32_t bytes;
  };

  explicit Cubin(std::string_view image);

  /// 90 for `sm_90`.
  unsigned architecture() const { return architecture_; }
  /// Those with a section of their own.
  std::vector<Function> functions() const;
  std::vector<Frame> frames() const;
  bool has_managed_variables() const;

  std::string_view section(std::string_view name) const;
  std::string_view symbol_name(std::uint64_t index) const;

  /// The symbol whose address the loader writes at this offset of the section.
  std::string_view symbol_relocated_at(std::string_view section_name, std::uint64_t offset) const;

  /// The functions from which a launch on the device can be reached: dynamic parallelism, or
  /// `cudaGraphLaunch`.
  std::vector<std::string_view> functions_that_launch() const;

 private:
  struct Section {
    std::string_view name;
    std::string_view bytes;
  };

  /// By NVIDIA's own bits of `st_other`.
  std::set<std::string_view> symbols_marked(unsigned char mark) const;

  unsigned architecture_ = 0;
  std::vector<Section> sections_;
  std::string_view symbols_;
  std::string_view symbol_names_;
};

/// Takes a value off the front of `bytes`; zeros where they end.
template <class Value>
Value take_value(std::string_view& bytes) {
  Value value{};
  if (bytes.size() >= sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(std::min(sizeof value, bytes.size()));
  return value;
}

}  // namespace cuprofile
