// The kind "device": a character device, a serial port or a FIFO.
#include "sources/device_source.h"
#include "sources/kind.h"

namespace qeep {
namespace {

struct DeviceSettings {
  std::string path;
  std::optional<std::uint32_t> baud;

  std::string place() const { return path; }
  std::unique_ptr<Source> open(const SourceContext& context) const {
    return std::make_unique<DeviceSource>(path, context.encoding, baud);
  }
  bool operator==(const DeviceSettings&) const = default;
};

Result<SourceSettings> read_device_settings(const TableReader& table) {
  DeviceSettings device;
  device.path = QEEP_TRY(table.path("path")).value_or("");
  if (device.path.empty()) return bad_input("{}: this source needs a path", table.place());
  device.baud = QEEP_TRY(table.integer("baud", 1, INT32_MAX));
  if (device.baud && !DeviceSource::is_standard_baud(*device.baud)) {
    return bad_input("{}: baud must be a standard rate, such as 115200", table.place("baud"));
  }
  return SourceSettings::of(device);
}

}  // namespace

SourceSettings device_settings(std::string path) {
  return SourceSettings::of(DeviceSettings{std::move(path)});
}

SourceKind device_kind() {
  return {
      .name = "device", .keys = {"path", "baud"}, .read = read_device_settings, .decodes = true};
}

}  // namespace qeep
