#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace cujit::platform {

/// Carries whole messages between a process and a helper that it started. The helper lives until
/// the channel is destroyed or the process ends, however it ends.
class Channel {
 public:
  /// Runs the executable whose bytes are `image`. The helper is no child of this process and is
  /// outside its process group, so no SIGCHLD, `wait` or Ctrl-C of the host's ever involves it.
  static std::optional<Channel> start_helper(std::string_view image, const char* name);

  /// The other end, for the helper's `main`. When the channel or the process that started it goes,
  /// another thread calls `clean_up` and ends the helper.
  static Channel to_starter(char** argv, void (*clean_up)());

  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  ~Channel();

  /// False if the other end has gone.
  bool send(std::string_view message) const;

  /// False if no message has begun, and the other end is still there, after that long.
  bool wait(std::chrono::milliseconds longest) const;

  /// Blocks. Empty if the other end has gone.
  std::optional<std::string> receive() const;

 private:
  explicit Channel(int handle) : handle_{handle} {}

  int handle_;
};

}  // namespace cujit::platform
