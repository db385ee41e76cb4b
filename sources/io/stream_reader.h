#pragma once

#include <memory>

#include "base/fd.h"
#include "base/result.h"
#include "base/secret_bytes.h"

namespace qeep {

// Reads a device or a FIFO in order.
class StreamReader {
 public:
  // With io_uring where it is allowed, else with plain reads. `device` is non-blocking.
  static std::unique_ptr<StreamReader> create(Fd device);

  StreamReader() = default;
  StreamReader(const StreamReader&) = delete;
  StreamReader& operator=(const StreamReader&) = delete;
  virtual ~StreamReader() = default;

  // Appends what has arrived, which may be nothing, and asks for about `wanted` bytes if nothing
  // is on its way. The end of the stream is an error.
  virtual Status read(std::size_t wanted, SecretBytes& into) = 0;
  // What the device itself said was wrong with it at the last read, which then brought nothing.
  virtual std::string alarm() const { return {}; }
  // What has arrived and has not been read.
  struct Backlog {
    std::size_t bytes = 0;
    bool is_cut = false;  // A serial port's buffer was full. Bytes after these are lost.
  };
  // It empties a serial port's buffer if that is full, since its length then cannot be known.
  virtual Backlog backlog() = 0;
  // Readable when read() has something to do.
  virtual int ready_fd() const = 0;
  virtual std::string_view name() const = 0;
};

}  // namespace qeep
