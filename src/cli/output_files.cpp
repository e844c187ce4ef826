#include "cli/output_files.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <list>
#include <random>
#include <system_error>

#include "cli/to_path.hpp"

namespace cujit::cli {
namespace {

namespace fs = std::filesystem;

#ifdef __MINGW32__
constexpr const char* create_new = "wb";  // Its C runtime refuses "x".
#else
constexpr const char* create_new = "wbx";
#endif

[[noreturn]] void fail(const std::string& path, int error) {
  throw std::system_error{error, std::generic_category(),
                          "cannot write " + (path == "-" ? "to standard output" : path)};
}

void write_file(std::FILE* file, const OutputFile& output) {
  if (file == nullptr) fail(output.path, errno);
  const std::string& bytes = output.bytes;
  const int error = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() ? 0 : errno;
  if ((file == stdout ? std::fflush(file) : std::fclose(file)) != 0) fail(output.path, errno);
  if (error != 0) fail(output.path, error);
}

/// A file beside its destination, which is removed unless it is published.
class Draft {
 public:
  explicit Draft(const OutputFile& output) : output_{output}, target_{to_path(output.path)} {
    constexpr int most_links = 40;
    for (int links = 0; fs::is_symlink(target_); ++links) {
      if (links == most_links) fail(output.path, ELOOP);
      target_ = target_.parent_path() / fs::read_symlink(target_);
    }
    path_ = target_.parent_path() / (".cujit-" + std::to_string(std::random_device{}()));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { std::remove(path_.string().c_str()); }

  void write() const { write_file(std::fopen(path_.string().c_str(), create_new), output_); }
  void publish() const {
    std::error_code error;
    fs::rename(path_, target_, error);
    if (error) fail(output_.path, error.default_error_condition().value());
  }

 private:
  const OutputFile& output_;
  fs::path target_;
  fs::path path_;
};

}  // namespace

void write_outputs(const std::vector<OutputFile>& outputs) {
  std::list<Draft> drafts;
  std::vector<const OutputFile*> streams;
  for (const OutputFile& output : outputs) {
    std::error_code ignored;
    const fs::file_status status = fs::status(to_path(output.path), ignored);
    if (output.path == "-" || fs::is_other(status)) {
      streams.push_back(&output);
    } else if (fs::is_directory(status)) {
      fail(output.path, EISDIR);
    } else {
      drafts.emplace_back(output).write();
    }
  }
  for (const OutputFile* output : streams) {
    write_file(output->path == "-" ? stdout : std::fopen(output->path.c_str(), "wb"), *output);
  }
  for (const Draft& draft : drafts) draft.publish();
}

}  // namespace cujit::cli
