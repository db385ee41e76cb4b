#pragma once

#include <optional>
#include <stop_token>

#include "sources/io/stream_reader.h"

namespace qeep {

// Where a device is plugged in.
class DevicePort {
 public:
  DevicePort() = default;
  DevicePort(const DevicePort&) = delete;
  DevicePort& operator=(const DevicePort&) = delete;
  virtual ~DevicePort() = default;

  virtual const std::string& path() const = 0;
  // Bad input means that the path will never do; any other error may pass.
  virtual Result<std::unique_ptr<StreamReader>> open() = 0;
  // Whether the path has stopped naming the device that was opened last.
  virtual bool was_replaced() const = 0;
};

struct DeviceProtocol;

struct PortSettings {
  std::string path;
  std::optional<std::uint32_t> baud;
  const DeviceProtocol* protocol = nullptr;  // Null for a device that simply sends.
  std::optional<int> mode;                   // The protocol's number for it.
  bool operator==(const PortSettings&) const = default;
};

bool is_standard_baud(std::uint32_t baud);
std::unique_ptr<DevicePort> system_port(PortSettings settings, std::stop_token stop = {});

}  // namespace qeep
