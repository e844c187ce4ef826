#include "sim/machine/object.hpp"

#include <unordered_map>

#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

// Never destroyed: calls keep coming while the process exits.
std::unordered_map<std::uintptr_t, Object*>& handle_table() {
  static auto& table = *new std::unordered_map<std::uintptr_t, Object*>;
  return table;
}

std::uint64_t last_object_id = 0;

}  // namespace

Object::Object() : id_{++last_object_id} {}

Object::~Object() {
  if (handle_ != 0) handle_table().erase(handle_);
}

void Object::publish() {
  self_ = shared_from_this();
  notify(&MachineObserver::published, *this);
}

void Object::unpublish() {
  notify(&MachineObserver::unpublished, *this);
  const auto last_use = std::move(self_);
}

void Object::retire() {
  handle_table().erase(std::exchange(handle_, 0));
  unpublish();
}

void Object::take_handle_of(Object& predecessor) {
  predecessor.raw_handle();
  handle_ = std::exchange(predecessor.handle_, 0);
  handle_table()[handle_] = this;
}

Object* Object::from_handle(const void* handle) {
  const auto found = handle_table().find(reinterpret_cast<std::uintptr_t>(handle));
  return found == handle_table().end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Object>> Object::all_published() {
  std::vector<std::shared_ptr<Object>> objects;
  for (const auto& [handle, object] : handle_table()) {
    if (object->self_) objects.push_back(object->self_);
  }
  return objects;
}

void* Object::raw_handle() {
  // Aligned like a pointer, and clear of the default streams' handles.
  constexpr std::uintptr_t first_handle = 0x5100'0000'0000;
  if (handle_ == 0) {
    handle_ = first_handle + id_ * 16;
    handle_table().emplace(handle_, this);
  }
  return reinterpret_cast<void*>(handle_);
}

}  // namespace cujit::sim::machine
