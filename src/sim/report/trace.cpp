#include <fmt/format.h>

#include <map>
#include <tuple>

#include "sim/report/output.hpp"
#include "sim/report/report.hpp"

namespace cujit::sim {
namespace {

double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

/// The format knows processes and threads. Here a device is a process, and a stream its thread.
class TraceWriter {
 public:
  void add_device(int device, const std::string& name) {
    add_name("process_name", device, 0, fmt::format("Device {}: {}", device, name));
  }

  void add(const Ledger::Record& record) {
    if (record.kind == Ledger::Kind::memory_sample) {
      add_event(fmt::format(
          R"("ph":"C","name":"memory in use","pid":{},"ts":{:.3f},"args":{{"bytes":{}}})",
          record.device + 1, microseconds(record.start), record.value));
    } else if (record.kind == Ledger::Kind::launch_span) {
      add_span(record, "kernel", "");
    } else if (record.kind == Ledger::Kind::transfer_span) {
      add_span(record, "copy", fmt::format(R"("bytes":{})", record.value));
    }
  }

  [[nodiscard]] std::string finish() const {
    return R"({"version":1,"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n";
  }

 private:
  struct Track {
    std::size_t id;
    std::int64_t busy_until;
  };

  void add_event(const std::string& fields) {
    events_ += fmt::format("{}\n{{{}}}", events_.empty() ? "" : ",", fields);
  }

  void add_name(const char* what, int device, std::size_t track, const std::string& name) {
    add_event(fmt::format(R"("ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}})", what,
                          device + 1, track, json_string(name)));
  }

  /// Spans on one track may not overlap, so the branches of a graph get tracks of their own.
  std::size_t track_for(const Ledger::Record& record) {
    std::vector<Track>& tracks = tracks_[{record.device, record.process, record.stream}];
    for (Track& track : tracks) {
      if (track.busy_until > record.start) continue;
      track.busy_until = record.end;
      return track.id;
    }
    tracks.push_back({++last_track_, record.end});
    add_name("thread_name", record.device, last_track_,
             fmt::format("process {}, stream {}", record.process, record.stream));
    return last_track_;
  }

  void add_span(const Ledger::Record& record, const char* category, const std::string& arguments) {
    std::string& name = names_[record.text()];
    if (name.empty()) name = json_string(readable_name(record.text()));
    add_event(fmt::format(
        R"("ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}})",
        category, name, record.device + 1, track_for(record), microseconds(record.start),
        microseconds(record.end - record.start), arguments));
  }

  std::string events_;
  std::map<std::tuple<int, int, std::uint64_t>, std::vector<Track>> tracks_;
  std::map<std::string_view, std::string> names_;
  std::size_t last_track_ = Ledger::most_devices;  // A thread with its process's id is special.
};

}  // namespace

std::string trace_json(Ledger& ledger, const Config& config) {
  TraceWriter writer;
  for (int index = 0; index < config.devices; ++index) {
    writer.add_device(index, DeviceIdentity{config.profile, index}.name);
  }
  for (const Ledger::Record* record : ledger.records()) writer.add(*record);
  return writer.finish();
}

}  // namespace cujit::sim
