// Crypta Labs' QCicada. Its stream is unframed and hides the status flags, so this asks for one
// batch at a time, and hands a batch on only if the flags are clear both before and after it.
#include <fmt/ranges.h>

#include "sources/devices/protocols.h"

namespace qeep {
namespace {

namespace cicada {

constexpr std::uint8_t kGetStatus = 0x01;
constexpr std::uint8_t kStart = 0x04;
constexpr std::uint8_t kStop = 0x05;
constexpr std::uint8_t kGetConfiguration = 0x07;
constexpr std::uint8_t kSetConfiguration = 0x08;
constexpr std::uint8_t kOnce = 1;

constexpr std::uint8_t kStatusReply = 0x11;
constexpr std::uint8_t kRefusal = 0x12;
constexpr std::uint8_t kConfigurationReply = 0x17;

constexpr unsigned kInitialised = 1;
constexpr unsigned kTestingItself = 2;
// The flags from bit 2 up.
constexpr std::array kFaults{"low voltage",
                             "high voltage",
                             "undefined voltage",
                             "a failed bit count test",
                             "a failed repetition count test",
                             "a failed adaptive proportion test"};

constexpr std::size_t kLargestBatch = 8 * kKiB;

}  // namespace cicada

class QCicadaReader final : public StreamReader {
 public:
  explicit QCicadaReader(SerialLine line) : line_{std::move(line)} {}

  Status set_up(std::optional<int> mode) {
    QEEP_TRY(line_.send(std::array{cicada::kStop}));
    QEEP_TRY(line_.drain());
    if (!mode || QEEP_TRY(configuration())[0] == *mode) return Ok{};
    Bytes command = QEEP_TRY(configuration());
    command[0] = static_cast<std::uint8_t>(*mode);
    command.insert(command.begin(), cicada::kSetConfiguration);
    QEEP_TRY(ask_for_status(command));
    if (QEEP_TRY(configuration())[0] == *mode) return Ok{};
    return unavailable(
        "the device does not accept this mode; choose another mode, or update its firmware");
  }

  Status read(std::size_t wanted, SecretBytes& into) override {
    alarm_.clear();
    if (!QEEP_TRY(is_ready())) return Ok{};
    SecretBytes batch{std::clamp<std::size_t>(wanted, 1, cicada::kLargestBatch)};
    const auto low = static_cast<std::uint8_t>(batch.size());
    const auto high = static_cast<std::uint8_t>(batch.size() >> 8);
    const auto flags =
        QEEP_TRY(ask_for_status(std::to_array({cicada::kStart, cicada::kOnce, low, high})));
    if (!flags) {
      if (QEEP_TRY(is_ready())) {
        return unavailable("the device refuses to start; unplug it and plug it in again");
      }
      return Ok{};
    }
    if (!are_clear(*flags)) return line_.drain();
    QEEP_TRY(line_.receive(batch));
    if (QEEP_TRY(is_ready())) into.append(batch);
    return Ok{};
  }

  std::string alarm() const override { return alarm_; }
  Backlog backlog() override { return {}; }
  int ready_fd() const override { return -1; }
  std::string_view name() const override { return "qcicada"; }

 private:
  // The reply's body, or nothing for a refusal.
  Result<std::optional<Bytes>> ask(ByteView command, std::uint8_t expected, std::size_t size) {
    QEEP_TRY(line_.send(command));
    std::array<std::uint8_t, 1> code{};
    QEEP_TRY(line_.receive(code));
    if (code[0] == cicada::kRefusal) return std::nullopt;
    if (code[0] != expected) {
      return unavailable(
          "the device does not reply as a QCicada does; check its protocol and baud settings");
    }
    Bytes body(size);
    QEEP_TRY(line_.receive(body));
    return body;
  }

  Result<std::optional<unsigned>> ask_for_status(ByteView command) {
    const std::optional<Bytes> status = QEEP_TRY(ask(command, cicada::kStatusReply, 5));
    return status ? std::optional<unsigned>{status->front()} : std::nullopt;
  }

  Result<Bytes> configuration() {
    const auto reply =
        QEEP_TRY(ask(std::to_array({cicada::kGetConfiguration}), cicada::kConfigurationReply, 12));
    if (!reply) {
      return unavailable("the device does not report its mode; unplug it and plug it in again");
    }
    return *reply;
  }

  Result<bool> is_ready() {
    const auto flags = QEEP_TRY(ask_for_status(std::to_array({cicada::kGetStatus})));
    if (!flags) {
      return unavailable("the device does not report its status; unplug it and plug it in again");
    }
    return are_clear(*flags);
  }

  bool are_clear(unsigned flags) {
    std::vector<std::string_view> faults;
    for (std::size_t i = 0; i < cicada::kFaults.size(); ++i) {
      if ((flags & (4U << i)) != 0) faults.emplace_back(cicada::kFaults.at(i));
    }
    if (!faults.empty()) alarm_ = fmt::format("the device reports {}", fmt::join(faults, ", "));
    return faults.empty() &&
           (flags & (cicada::kInitialised | cicada::kTestingItself)) == cicada::kInitialised;
  }

  SerialLine line_;
  std::string alarm_;
};

}  // namespace

Result<std::unique_ptr<StreamReader>> start_qcicada(SerialLine line, std::optional<int> mode) {
  auto reader = std::make_unique<QCicadaReader>(std::move(line));
  QEEP_TRY(reader->set_up(mode));
  return reader;
}

}  // namespace qeep
