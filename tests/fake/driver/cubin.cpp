#include "tests/fake/driver/cubin.hpp"

#include <elf.h>

#include <array>
#include <cstdint>

namespace fake {
namespace {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Symbol 1 is the kernel, and symbol 2 the runtime's function for launches on the device.
std::string cubin_with_section(const std::string& kernel, const std::string& section,
                               const std::string& contents) {
  const std::string names = '\0' + section + '\0' + "cudaLaunchDeviceV2" + '\0' + kernel + '\0';
  const auto offset_of = [&names](const std::string& name) {
    return static_cast<Elf64_Word>(names.rfind(name));
  };
  const std::array<Elf64_Sym, 3> symbols{
      {{}, {.st_name = offset_of(kernel), .st_other = 0x10}, {.st_name = offset_of("cudaLaunchDeviceV2")}}};

  std::string image(sizeof(Elf64_Ehdr), '\0');
  std::string sections = bytes_of(Elf64_Shdr{});
  const auto add = [&](Elf64_Word name, Elf64_Word type, const std::string& bytes) {
    sections += bytes_of(Elf64_Shdr{
        .sh_name = name, .sh_type = type, .sh_offset = image.size(), .sh_size = bytes.size(), .sh_link = 1});
    image += bytes;
  };
  add(0, SHT_STRTAB, names);
  add(0, SHT_SYMTAB, bytes_of(symbols));
  add(1, SHT_PROGBITS, contents);
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                          .e_shoff = image.size(),
                          .e_flags = 90,
                          .e_shnum = 4,
                          .e_shstrndx = 1};
  return image.replace(0, sizeof header, bytes_of(header)) + sections;
}

}  // namespace

std::string cubin_that_launches(const std::string& kernel) {
  return cubin_with_section(kernel, ".nv.callgraph", bytes_of(std::array<std::int32_t, 4>{0, -1, 1, 2}));
}

std::string cubin_with_frame(const std::string& kernel, int bytes) {
  const std::array<std::int32_t, 7> entries{0x0103, 0x082f04, 1, 32, 0x081104, 1, bytes};
  return cubin_with_section(kernel, ".nv.info", bytes_of(entries));
}

std::string cubin_with_code(const std::string& kernel, bool polls) {
  const std::string atomic = bytes_of(std::array<std::uint64_t, 2>{0x79a8, 0x081ee1c4});
  const std::string branch_back = bytes_of(std::array<std::uint64_t, 2>{0xfffffffc00f88947, 0x0383ffff});
  return cubin_with_section(kernel, ".text." + kernel, polls ? atomic + branch_back : atomic);
}

}  // namespace fake
