#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "sim/machine/config.hpp"

namespace cujit::sim {

DeviceIdentity::DeviceIdentity(const Profile& profile, int index)
    : name{profile.name},
      uuid_text{"GPU"},
      pci_bus{index + 1},
      pci_bus_id{fmt::format("0000:{:02X}:00.0", pci_bus)} {
  // A saved profile of a simulated device carries the mark already.
  if (!name.ends_with(" (simulated)")) name += " (simulated)";
  // The index comes first, so that a short prefix of the UUID picks a device.
  std::memcpy(uuid.bytes, "?cujit@s\x80imulate", sizeof uuid.bytes);
  uuid.bytes[0] = static_cast<char>(index + 1);
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) uuid_text += '-';
    uuid_text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
}

bool DeviceIdentity::is_at(const PciAddress& address) const {
  return address.domain == 0 && std::cmp_equal(address.bus, pci_bus) && address.device == 0;
}

std::optional<PciAddress> parse_pci_bus_id(const char* text) {
  PciAddress address;
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): a number too large names no
  // device.
  if (std::sscanf(text, "%x:%x:%x", &address.domain, &address.bus, &address.device) == 3)
    return address;
  address.domain = 0;
  if (std::sscanf(text, "%x:%x.", &address.bus, &address.device) == 2) return address;
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  return std::nullopt;
}

}  // namespace cujit::sim
