#include "compile/source_copies.hpp"

#include "compile/binary_data.hpp"
#include "compile/digest.hpp"
#include "platform/environment.hpp"
#include "platform/file.hpp"

namespace cujit::detail {
namespace {

constexpr const char* saved_sources_variable = "CUJIT_SAVE_SOURCES";

std::string index_of_ptx(std::string_view ptx) { return "index/" + digest_of_bytes(ptx).hex(); }

}  // namespace

void save_sources(const ProgramData& program, const Binary& binary) {
  const auto folder = platform::environment(saved_sources_variable);
  if (!folder) return;
  const auto put = [&](const std::string& name, std::string_view bytes) {
    const std::string path = platform::join_path(*folder, name);
    std::string why_not;
    platform::make_private_folders(platform::parent_path(path));
    platform::replace_file(path, bytes, why_not);
  };
  std::string index;
  const auto save = [&](const std::string& name, const std::string& text) {
    const std::string place = platform::join_path(platform::current_folder(), name);
    if (platform::is_file(place) && platform::read_file(place) == text) return;
    const std::string copy = digest_of_bytes(text).hex() + '/' + platform::file_name(name);
    if (platform::read_file(platform::join_path(*folder, copy)) != text) put(copy, text);
    index += place + '\n' + copy + '\n';
  };
  save(program.name, program.source->text);
  for (const auto& [name, header] : program.headers) save(name, header->text);
  if (index.empty()) return;
  const std::string& ptx = data_of(binary)->ptx;
  put(ptx.empty() ? "index/lto-" + digest_of_bytes(index).hex() : index_of_ptx(ptx), index);
}

void share_saved_sources(std::string_view original, std::string_view changed) {
  const auto folder = platform::environment(saved_sources_variable);
  if (!folder) return;
  if (const auto index =
          platform::read_file(platform::join_path(*folder, index_of_ptx(original)))) {
    std::string why_not;
    platform::replace_file(platform::join_path(*folder, index_of_ptx(changed)), *index, why_not);
  }
}

}  // namespace cujit::detail
