#include "sim/machine/code/stored_ptx.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/builder/ptx_note.hpp"
#include "sim/machine/code/image_loader.hpp"
#include "sim/machine/failure.hpp"
#include "sim/origin/origin.hpp"

namespace cujit::sim::machine {
namespace {

using builder::PtxNote;

/// A program or a shared library in memory.
struct MappedFile {
  const char* name = "";
  std::uintptr_t base = 0;
  std::span<const ElfW(Phdr)> segments;

  [[nodiscard]] bool holds(std::uintptr_t address, std::uint64_t size) const {
    return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
      const std::uint64_t offset = address - (base + segment.p_vaddr);
      return segment.p_type == PT_LOAD && offset <= segment.p_memsz &&
             size <= segment.p_memsz - offset;
    });
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw Failure{CUDA_ERROR_INVALID_PTX,
                  fmt::format("the PTX that `cujit build` stored in {} {}", name, why)};
  }

  [[nodiscard]] std::string_view bytes(std::uintptr_t address, std::uint64_t size) const {
    if (!holds(address, size)) refuse("is damaged; build it again");
    return {reinterpret_cast<const char*>(address), size};
  }

  template <class T>
  [[nodiscard]] T read(std::uintptr_t address) const {
    T value{};
    std::memcpy(static_cast<void*>(&value), bytes(address, sizeof value).data(), sizeof value);
    return value;
  }
};

MappedFile file_holding(const void* address) {
  struct Search {
    std::uintptr_t address;
    MappedFile found{};
  } search{reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        const MappedFile file{*info->dlpi_name != '\0' ? info->dlpi_name : program_invocation_name,
                              info->dlpi_addr,
                              {info->dlpi_phdr, info->dlpi_phnum}};
        if (!file.holds(wanted, 1)) return 0;
        found = file;
        return 1;
      },
      &search);
  return search.found;
}

/// Calls `visit` with the address of each PtxNote.
template <class Visit>
void for_each_note(const MappedFile& file, const Visit& visit) {
  for (const ElfW(Phdr) & segment : file.segments) {
    std::uintptr_t at = file.base + segment.p_vaddr;
    if (segment.p_type != PT_NOTE || !file.holds(at, segment.p_memsz)) continue;
    const std::uintptr_t mask = segment.p_align == 8 ? 7 : 3;
    for (const auto end = at + segment.p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
      const auto header = file.read<ElfW(Nhdr)>(at);
      const std::uintptr_t owner = at + sizeof header;
      const std::uintptr_t body = (owner + header.n_namesz + mask) & ~mask;
      at = (body + header.n_descsz + mask) & ~mask;
      if (at > end || header.n_namesz != PtxNote::owner.size() + 1 ||
          !file.bytes(owner, header.n_namesz).starts_with(PtxNote::owner)) {
        continue;
      }
      if (header.n_type != PtxNote::version) {
        file.refuse(fmt::format("has version {}, and this cujit reads version {}; build it again",
                                header.n_type, PtxNote::version));
      }
      visit(body);
    }
  }
}

/// The PTX of one source for one target.
struct StoredText {
  std::string_view text;
  /// The same for all of a source's targets.
  std::uintptr_t source = 0;

  /// Greater is better.
  [[nodiscard]] auto suitability(unsigned arch) const {
    const Target target = Target::of_ptx(text).value_or(Target{});
    const bool fits = target.runs_on(arch);
    return std::pair{fits, fits ? target.rank() : ~target.rank()};
  }
};

}  // namespace

std::optional<Image> load_stored_ptx(const void* identity, unsigned arch) {
  const MappedFile file = file_holding(identity);
  std::vector<StoredText> own;
  std::vector<StoredText> relocatable;
  for_each_note(file, [&](std::uintptr_t address) {
    const auto note = file.read<PtxNote>(address);
    const auto follow = [&](std::int64_t distance) {
      return address + static_cast<std::uintptr_t>(distance);
    };
    const StoredText stored{file.bytes(follow(note.to_text), note.text_size),
                            follow(note.to_identity)};
    const void* announced = file.read<const void*>(stored.source);
    if (announced != nullptr && announced != identity) return;
    auto& texts = announced != nullptr ? own : relocatable;
    const auto rival = std::ranges::find(texts, stored.source, &StoredText::source);
    if (rival == texts.end()) {
      texts.push_back(stored);
    } else if (stored.suitability(arch) > rival->suitability(arch)) {
      *rival = stored;
    }
  });

  std::deque<std::string> names;
  std::vector<PtxSource> sources;
  for (const StoredText& stored : own.empty() ? relocatable : own) {
    names.push_back(own.empty() ? fmt::format("object file {}", names.size() + 1) : "ptx");
    sources.push_back({stored.text, names.back()});
  }
  if (sources.empty()) return {};
  try {
    return build_image(sources);
  } catch (const PtxError& error) {
    file.refuse(fmt::format("cannot be loaded: {}", error.what()));
  }
}

}  // namespace cujit::sim::machine
