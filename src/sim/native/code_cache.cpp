#include "sim/native/code_cache.hpp"

#include <fcntl.h>
#include <link.h>

#include <span>

#include "sim/native/jit.hpp"
#include "sim/origin/digest.hpp"
#include "sim/support/private_folder.hpp"
#include "sim/support/words.hpp"

/// The linker's name for this library's own header.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace cujit::sim::native {
namespace {

constexpr std::uint64_t most_cache_bytes = std::uint64_t{256} << 20U;

/// This library's notes, among which is its build ID. That covers LLVM, which is linked in.
std::string build_notes() {
  const auto* const start = reinterpret_cast<const char*>(&__ehdr_start);
  std::string notes;
  for (const auto& segment :
       std::span{reinterpret_cast<const ElfW(Phdr)*>(start + __ehdr_start.e_phoff),
                 __ehdr_start.e_phnum}) {
    if (segment.p_type == PT_NOTE) notes.append(start + segment.p_vaddr, segment.p_memsz);
  }
  return notes;
}

/// Empty if there is to be no cache.
std::string code_folder() {
  const std::string cache = sim::variable("CUJIT_CACHE") == "off" ? "" : cache_folder();
  return cache.empty() ? "" : cache + "/sim-native-v1";
}

std::string path_of(const std::string& key) { return PrivateFolder::shard_of(key) + '/' + key; }

}  // namespace

std::string cache_key(std::string_view bitcode) {
  const Host& host = Host::get();
  return hex_digest(build_notes() + '\n' + host.cpu + '\n' + host.features + '\n' +
                    hex_digest(bitcode));
}

std::string find_object(const std::string& key) {
  const std::string entry = PrivateFolder{code_folder()}.read(path_of(key)).value_or("");
  const std::string object = entry.substr(std::min(key.size(), entry.size()));
  return entry.starts_with(hex_digest(key + object)) ? object : "";
}

void keep_object(const std::string& key, std::string_view object) {
  const std::string bytes{object};
  static_cast<void>(PrivateFolder::made(code_folder())
                        .write(path_of(key), hex_digest(key + bytes) + bytes, most_cache_bytes));
}

}  // namespace cujit::sim::native
