#pragma once

#include <map>

#include "compile/support.hpp"
#include "platform/environment.hpp"
#include "platform/file.hpp"
#include "platform/library_file.hpp"
#include "platform/windows/system.hpp"

namespace cujit::test {

using platform::Handle;
using platform::to_wide;

/// An empty value unsets.
using Variables = std::map<std::string, std::string>;

/// No one code page has all of these letters.
inline const std::string foreign = "Jürgen Ж 核 🚀";

/// Sets variables until it is destroyed.
class ScopedVariables {
 public:
  explicit ScopedVariables(const Variables& variables) {
    for (const auto& [name, value] : variables) {
      before_[name] = platform::environment(name.c_str()).value_or("");
      set(name, value);
    }
  }
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables() {
    for (const auto& [name, value] : before_) set(name, value);
  }

 private:
  static void set(const std::string& name, const std::string& value) {
    SetEnvironmentVariableW(to_wide(name).c_str(),
                            value.empty() ? nullptr : to_wide(value).c_str());
  }

  Variables before_;
};

struct Child {
  Handle process;
  std::string output_file;

  /// Waits for its end.
  std::string output() const {
    WaitForSingleObject(process.get(), INFINITE);
    DWORD status = 0;
    GetExitCodeProcess(process.get(), &status);
    return platform::read_file(output_file).value_or("") + (status == 0 ? "" : " [failed]");
  }
};

class WindowsTest : public CompileTest {
 protected:
  void TearDown() override { remove_tree(folder.generic_string()); }

  /// Runs a program that was built beside this one, in the test's folder and with its cache.
  Child start(const std::string& program, const std::string& arguments, Variables variables = {}) {
    variables.try_emplace("CUJIT_CACHE_DIR", path("cache"));
    const ScopedVariables scope{variables};
    const std::string output_file = path("output-" + std::to_string(children_++));
    const Handle output = platform::open_file(output_file, GENERIC_WRITE, CREATE_NEW);
    SetHandleInformation(output.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    STARTUPINFOW startup{};
    startup.cb = sizeof startup;
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdOutput = startup.hStdError = output.get();
    const std::string file = platform::parent_path(platform::own_module_path()) + '/' + program;
    std::wstring line = to_wide(program + ' ' + arguments);
    PROCESS_INFORMATION started{};
    EXPECT_TRUE(CreateProcessW(platform::native_path(file + ".exe").c_str(), line.data(), nullptr,
                               nullptr, TRUE, 0, nullptr, folder.c_str(), &startup, &started));
    CloseHandle(started.hThread);
    return {Handle{started.hProcess}, output_file};
  }

  Child client(const std::string& mode, const std::string& file, Variables variables = {}) {
    variables["CLIENT_FILE"] = file;
    return start("windows_client", mode, variables);
  }

  /// For names that std::filesystem cannot take on every toolchain.
  std::string put(const std::string& name, const std::string& bytes) const {
    const std::string file = platform::join_path(folder.generic_string(), name);
    EXPECT_TRUE(platform::make_private_folders(platform::parent_path(file)));
    EXPECT_TRUE(platform::overwrite_file(file, bytes)) << file;
    return file;
  }

 private:
  static void remove_tree(const std::string& root) {
    for (const std::string& name : platform::list_folder(root)) remove_tree(root + '/' + name);
    platform::remove_folder(root);
  }

  int children_ = 0;
};

}  // namespace cujit::test
