#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

/// What the standard header of a 64-bit ELF file says. A CUBIN is one.
namespace cujit::detail {

/// 0 past the end.
template <class Integer>
std::uint64_t elf_field(std::string_view elf, std::size_t offset) {
  Integer value = 0;
  if (offset + sizeof value <= elf.size()) std::memcpy(&value, elf.data() + offset, sizeof value);
  return value;
}

inline bool is_elf(std::string_view image) { return image.starts_with("\177ELF"); }
inline bool is_relocatable(std::string_view elf) { return elf_field<std::uint16_t>(elf, 16) == 1; }
inline bool is_for_cuda(std::string_view elf) { return elf_field<std::uint16_t>(elf, 18) == 190; }

/// NVIDIA's libraries trust the header, and would read past the end of a cut file. Its tables come
/// last.
inline bool is_cut_short(std::string_view elf) {
  if (elf.size() < 64) return true;
  const auto table_is_cut = [&](std::size_t start_at, std::size_t entry_size_at) {
    const std::uint64_t start = elf_field<std::uint64_t>(elf, start_at);
    const std::uint64_t size = elf_field<std::uint16_t>(elf, entry_size_at) *
                               elf_field<std::uint16_t>(elf, entry_size_at + 2);
    return start > elf.size() || size > elf.size() - start;
  };
  return table_is_cut(0x20, 0x36) || table_is_cut(0x28, 0x3A);
}

}  // namespace cujit::detail
