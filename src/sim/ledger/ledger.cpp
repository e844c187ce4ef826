#include "sim/ledger/ledger.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <span>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace cujit::sim {
namespace {

constexpr std::uint64_t format_version = 0x63756a69'74'000004;  // "cujit", then the version.
constexpr std::size_t account_count = Ledger::pinned_account + 1;
constexpr std::size_t most_processes = 4096;
// Only the pages that are written take memory.
constexpr std::size_t room_for_tallies = 64 << 20;
constexpr std::size_t room_for_counts = 1024 << 20;
constexpr std::size_t room_for_timeline = 512 << 20;

std::int64_t clock_now() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

std::size_t stored_size(const Ledger::Record& record) {
  return sizeof record + (record.text_size + 7) / 8 * 8;
}

/// A process locks the byte of the file that has its entry's index. The system drops that lock
/// however the process ends, and a forked child does not inherit it.
flock byte_lock(std::ptrdiff_t index) {
  flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_start = index;
  lock.l_len = 1;
  return lock;
}

void* map(int file, std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory != MAP_FAILED) madvise(memory, size, MADV_DONTDUMP);
  return memory != MAP_FAILED ? memory : nullptr;
}

/// Keeps a file clear of the standard streams, which the program may have been started without.
int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  const int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

}  // namespace

struct Ledger::Process {
  int id;  ///< 0 if the entry is free.
  std::uint64_t attached;
  std::uint64_t held[account_count];
};

struct Ledger::Shared {
  std::uint64_t version;
  std::int64_t made_at;
  pthread_mutex_t mutex;
  bool has_timeline;
  bool has_counts;
  std::atomic<bool> failed;
  std::atomic<std::int64_t> debts[static_cast<std::size_t>(Debt::count)];
  std::atomic<std::size_t> process_count;
  std::atomic<std::uint64_t> dropped_records;
  std::atomic<std::size_t> record_bytes;
  Account accounts[account_count];
  Counters counters[most_devices];
  Process processes[most_processes];

  std::span<Process> entries() { return {processes, process_count}; }
  std::byte* records() { return reinterpret_cast<std::byte*>(this + 1); }
};

class Ledger::Lock {
 public:
  explicit Lock(Shared& shared) : shared_{shared} {
    if (pthread_mutex_lock(&shared.mutex) != EOWNERDEAD) return;
    // Its holder was killed, perhaps between changing its own entry and the totals.
    for (std::size_t index = 0; index < account_count; ++index) {
      std::uint64_t& used = shared.accounts[index].used = 0;
      for (const Process& process : shared.entries()) used += process.held[index];
    }
    pthread_mutex_consistent(&shared.mutex);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&shared_.mutex); }

 private:
  Shared& shared_;
};

std::unique_ptr<Ledger> Ledger::create(bool with_timeline, bool with_counts) {
  const std::size_t size = sizeof(Shared) + room_for_tallies + (with_counts ? room_for_counts : 0) +
                           (with_timeline ? room_for_timeline : 0);
  const int file = above_standard_streams(memfd_create("cujit-sim-ledger", MFD_CLOEXEC));
  const bool sized = file >= 0 && ftruncate(file, static_cast<off_t>(size)) == 0;
  auto* shared = static_cast<Shared*>(sized ? map(file, size) : nullptr);
  if (shared == nullptr) {
    const int error = errno;
    close(file);
    throw std::system_error{error, std::generic_category(), "cannot make shared memory"};
  }
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&shared->mutex, &attributes);
  shared->version = format_version;
  shared->made_at = clock_now();
  shared->has_timeline = with_timeline;
  shared->has_counts = with_counts;
  return std::unique_ptr<Ledger>{new Ledger{file, shared, size}};
}

std::unique_ptr<Ledger> Ledger::join(const std::string& address) {
  // Once `cujit sim` is gone, its number may be another process's, and the file anything.
  struct stat status{};
  if (stat(address.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const auto size = static_cast<std::size_t>(status.st_size);
  const int file = above_standard_streams(open(address.c_str(), O_RDWR | O_CLOEXEC));
  if (file < 0) return nullptr;
  std::uint64_t version = 0;
  const bool is_ledger = size >= sizeof(Shared) + room_for_tallies &&
                         pread(file, &version, sizeof version, 0) > 0 && version == format_version;
  if (auto* shared = static_cast<Shared*>(is_ledger ? map(file, size) : nullptr)) {
    return std::unique_ptr<Ledger>{new Ledger{file, shared, size}};
  }
  close(file);
  return nullptr;
}

Ledger::~Ledger() {
  munmap(shared_, size_);
  close(file_);
}

std::string Ledger::address() const {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file_);
}

Ledger::Process& Ledger::own_entry() {
  if (own_ != nullptr) return *own_;
  reap();
  const auto entries = shared_->entries();
  const auto index = std::ranges::find(entries, 0, &Process::id) - entries.begin();
  flock lock = byte_lock(index);
  if (index == most_processes || fcntl(file_, F_SETLK, &lock) != 0) {
    throw std::runtime_error{"cannot share the devices: " + std::to_string(entries.size()) +
                             " processes use them, or the ledger's file was closed"};
  }
  if (index == std::ssize(entries)) ++shared_->process_count;
  own_ = &shared_->processes[index];
  own_->id = getpid();
  return *own_;
}

void Ledger::reap() {
  for (Process& process : shared_->entries()) {
    // A process cannot see its own lock.
    if (process.id == 0 || &process == own_) continue;
    flock lock = byte_lock(&process - shared_->processes);
    if (fcntl(file_, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK) continue;
    for (int index = 0; index <= pinned_account; ++index) {
      if (process.held[index] == 0) continue;
      shared_->accounts[index].used -= std::exchange(process.held[index], 0);
      sample(index);
    }
    process = {};
  }
}

bool Ledger::charge(int account, std::uint64_t bytes, std::uint64_t limit) {
  const Lock lock{*shared_};
  std::uint64_t& held = own_entry().held[account];
  Account& total = shared_->accounts[account];
  const auto stays_within = [&](std::uint64_t most) {
    return total.used <= most && bytes <= most - total.used;
  };
  // What a dead process held must cause neither a failure nor a peak.
  if (total.used != held && !stays_within(std::min(limit, total.peak))) reap();
  if (!stays_within(limit)) return false;
  held += bytes;
  total.last = total.used += bytes;
  total.peak = std::max(total.peak, total.used);
  sample(account);
  return true;
}

void Ledger::refund(int account, std::uint64_t bytes) {
  if (bytes == 0 || own_ == nullptr) return;
  const Lock lock{*shared_};
  // A program that closes files it did not open is taken for dead, and has been refunded.
  bytes = std::min(bytes, own_->held[account]);
  own_->held[account] -= bytes;
  Account& total = shared_->accounts[account];
  total.last = total.used -= bytes;
  sample(account);
}

void Ledger::attach(int device) {
  const Lock lock{*shared_};
  own_entry().attached |= std::uint64_t{1} << device;
}

Ledger::Account Ledger::account(int index) {
  const Lock lock{*shared_};
  reap();
  return shared_->accounts[index];
}

std::vector<Ledger::Holder> Ledger::holders(int device) {
  const Lock lock{*shared_};
  reap();
  std::vector<Holder> found;
  for (const Process& process : shared_->entries()) {
    if ((process.attached >> device & 1) != 0 || process.held[device] != 0) {
      found.push_back({process.id, process.held[device]});
    }
  }
  return found;
}

Ledger::Counters& Ledger::counters(int device) { return shared_->counters[device]; }

void Ledger::add(std::uint64_t& counter, std::uint64_t amount) {
  std::atomic_ref{counter}.fetch_add(amount, std::memory_order_relaxed);
}

void Ledger::raise(std::uint64_t& counter, std::uint64_t at_least) {
  const std::atomic_ref shared{counter};
  for (std::uint64_t seen = shared; seen < at_least;) {
    if (shared.compare_exchange_weak(seen, at_least)) return;
  }
}

void Ledger::sample(int account) {
  if (!shared_->has_timeline || account >= most_devices) return;
  append_locked({.kind = Kind::memory_sample,
                 .device = static_cast<std::uint8_t>(account),
                 .value = shared_->accounts[account].used,
                 .start = now()},
                "");
}

Ledger::Record* Ledger::append(Record record, std::string_view text) {
  const Lock lock{*shared_};
  return append_locked(record, text);
}

Ledger::Record* Ledger::append_locked(Record record, std::string_view text) {
  record.text_size = text.size();
  record.process = own_ != nullptr ? own_->id : 0;
  // A long timeline never crowds out the report.
  const std::size_t reserved = room_for_tallies + (shared_->has_counts ? room_for_counts : 0);
  const std::size_t room =
      size_ - sizeof(Shared) - (record.kind >= Kind::launch_span ? reserved : 0);
  if (shared_->record_bytes + stored_size(record) > room) {
    ++shared_->dropped_records;
    return nullptr;
  }
  auto* stored = new (shared_->records() + shared_->record_bytes) Record{record};
  text.copy(reinterpret_cast<char*>(stored + 1), text.size());
  shared_->record_bytes += stored_size(record);
  return stored;
}

std::vector<const Ledger::Record*> Ledger::records() {
  std::vector<const Record*> all;
  for (std::size_t at = 0; at < shared_->record_bytes; at += stored_size(*all.back())) {
    all.push_back(reinterpret_cast<const Record*>(shared_->records() + at));
  }
  return all;
}

bool Ledger::has_timeline() const { return shared_->has_timeline; }

bool Ledger::has_counts() const { return shared_->has_counts; }

std::uint64_t Ledger::dropped_records() const { return shared_->dropped_records; }

std::int64_t Ledger::now() const { return clock_now() - shared_->made_at; }

void Ledger::fail_run() { shared_->failed = true; }

bool Ledger::has_failed() const { return shared_->failed; }

void Ledger::owe(Debt debt, std::int64_t change) {
  shared_->debts[static_cast<std::size_t>(debt)] += change;
}

std::uint64_t Ledger::owed(Debt debt) const {
  return static_cast<std::uint64_t>(shared_->debts[static_cast<std::size_t>(debt)]);
}

bool Ledger::was_used() const { return shared_->process_count != 0; }

}  // namespace cujit::sim
