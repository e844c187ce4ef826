#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cujit::sim {

inline constexpr std::string_view unknown_binary_cure =
    "the simulator runs a CUBIN or a fatbin only if it saw it being compiled. Load PTX, or compile "
    "it again under `cujit sim`; a framework does that once its cache is cleared";

/// What all the processes of one run share: who holds how much memory, and all that the report and
/// the trace are made of. It lives in shared memory, so a crash loses nothing.
///
/// Any thread may call anything.
class Ledger {
 public:
  static constexpr int most_devices = 64;
  /// How `cujit sim` tells its command where the ledger is.
  static constexpr const char* variable = "CUJIT_SIM_LEDGER";

  /// Memory is held in accounts. That of a device's own memory has the device's index.
  static constexpr int managed_account(int device) { return most_devices + device; }
  static constexpr int pinned_account = 2 * most_devices;

  struct Account {
    std::uint64_t used;
    std::uint64_t peak;
    std::uint64_t last;  ///< `used` after the last allocation or free; a process's end is neither.
  };

  /// A device's totals. They change through `add`.
  struct Counters {
    std::uint64_t allocations, frees, allocated_bytes, freed_bytes;
    std::uint64_t stranded_allocations, stranded_bytes;  ///< No call can free these after a fault.
    std::uint64_t failed_allocations, largest_failed_bytes;
    std::uint64_t refused_launches;
    std::uint64_t host_to_device, device_to_host, device_to_device, peer_to_peer, host_to_host;
  };

  enum class Kind : std::uint8_t {
    // Tallies: `value` counts how often `text` happened.
    kernel_run,
    kernel_skipped,
    unsupported,
    injected,    ///< The text is a `rule_text`.
    suppressed,  ///< The text is a `Suppression::text`.
    finding,     ///< The text is a key, a NUL, and a JSON object.
    // Counts: tallies whose texts are `count_key`s of the fields given.
    line_hits,        ///< File, line.
    function_hits,    ///< File, name, first line, last line.
    branch_hits,      ///< File, line, column, arm.
    counter,          ///< Kernel, file, line, Counter. With no file, the line is the PTX's.
    textless_file,    ///< File.
    lineless_kernel,  ///< Kernel.
    // The timeline: `value` is a number of bytes.
    launch_span,
    transfer_span,
    memory_sample,
  };

  struct Record {
    Kind kind{};
    std::uint8_t device = 0;
    std::int32_t process = 0;
    std::uint64_t text_size = 0;
    std::uint64_t value = 0;
    std::uint64_t stream = 0;
    std::int64_t start = 0;  ///< As `now` gives it.
    std::int64_t end = 0;

    /// Only for a record in the ledger, which its text follows.
    [[nodiscard]] std::string_view text() const {
      return {reinterpret_cast<const char*>(this + 1), text_size};
    }
  };

  /// What fails a run if it is still so at the end.
  enum class Debt : std::uint8_t { unfinished_kernel, unread_launch_error, unknown_binary, count };

  struct Holder {
    int process;
    std::uint64_t bytes;
  };

  /// A new ledger, which other processes can join while this one lives. Throws std::system_error.
  static std::unique_ptr<Ledger> create(bool with_timeline, bool with_counts = false);
  /// Null if there is no ledger at `address`.
  static std::unique_ptr<Ledger> join(const std::string& address);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();
  [[nodiscard]] std::string address() const;

  /// Takes `bytes` for this process, unless all processes together would then exceed `limit`.
  [[nodiscard]] bool charge(int account, std::uint64_t bytes, std::uint64_t limit = UINT64_MAX);
  void refund(int account, std::uint64_t bytes);
  /// Lists this process among the device's holders, even with no memory.
  void attach(int device);
  /// These two first take back the memory of processes that have ended.
  Account account(int index);
  std::vector<Holder> holders(int device);

  Counters& counters(int device);
  static void add(std::uint64_t& counter, std::uint64_t amount);
  static void raise(std::uint64_t& counter, std::uint64_t at_least);

  /// Null if the ledger is full.
  Record* append(Record record, std::string_view text);
  std::vector<const Record*> records();
  [[nodiscard]] bool has_timeline() const;
  [[nodiscard]] bool has_counts() const;
  [[nodiscard]] std::uint64_t dropped_records() const;
  /// Nanoseconds since the ledger was made.
  [[nodiscard]] std::int64_t now() const;

  /// Makes `cujit sim` fail even if its command succeeds.
  void fail_run();
  [[nodiscard]] bool has_failed() const;
  void owe(Debt debt, std::int64_t change);
  [[nodiscard]] std::uint64_t owed(Debt debt) const;
  /// Whether any process made a context.
  [[nodiscard]] bool was_used() const;

 private:
  struct Process;
  struct Shared;
  class Lock;

  Ledger(int file, Shared* shared, std::size_t size) : file_{file}, shared_{shared}, size_{size} {}
  Process& own_entry();
  void reap();
  void sample(int account);
  Record* append_locked(Record record, std::string_view text);

  int file_;
  Shared* shared_;
  std::size_t size_;
  Process* own_ = nullptr;
};

}  // namespace cujit::sim
