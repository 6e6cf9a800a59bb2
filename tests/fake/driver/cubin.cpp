#include "tests/fake/driver/cubin.hpp"

#include <elf.h>

#include <array>
#include <cstring>

namespace fake {
namespace {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string cubin_that_launches(const std::string& kernel) {
  using namespace std::string_literals;
  const std::string names = "\0.nv.callgraph\0cudaLaunchDeviceV2\0"s + kernel + '\0';
  const auto offset_of = [&names](const std::string& name) {
    return static_cast<Elf64_Word>(names.rfind(name));
  };
  const std::array<Elf64_Sym, 3> symbols{
      {{}, {.st_name = offset_of(kernel)}, {.st_name = offset_of("cudaLaunch")}}};
  const std::array<std::int32_t, 4> calls{0, -1, 1, 2};

  std::string image(sizeof(Elf64_Ehdr), '\0');
  std::string sections = bytes_of(Elf64_Shdr{});
  const auto add = [&](Elf64_Word name, Elf64_Word type, const std::string& bytes) {
    sections += bytes_of(Elf64_Shdr{
        .sh_name = name, .sh_type = type, .sh_offset = image.size(), .sh_size = bytes.size(), .sh_link = 1});
    image += bytes;
  };
  add(0, SHT_STRTAB, names);
  add(0, SHT_SYMTAB, bytes_of(symbols));
  add(offset_of(".nv.callgraph"), SHT_LOPROC + 1, bytes_of(calls));
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                          .e_shoff = image.size(),
                          .e_shnum = 4,
                          .e_shstrndx = 1};
  return image.replace(0, sizeof header, bytes_of(header)) + sections;
}

}  // namespace fake
