// What clients send to the daemon, cut anywhere: Varlink, the byte stream and EGD. Each request
// must get one well-formed reply, in order, and there must be nothing else.
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/socket.h"
#include "protocol/byte_stream.h"
#include "tests/fuzz/served_daemon.h"

namespace qeep::fuzz {
namespace {

using Json = nlohmann::ordered_json;
using varlink::Request;

// Appends what comes within the time. False once the daemon has closed.
bool receive_into(std::string& replies, int socket, int milliseconds) {
  pollfd watched{socket, POLLIN};
  if (poll(&watched, 1, milliseconds) <= 0) return true;
  static std::array<char, 64 * kKiB> buffer;
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), 0);
  if (count > 0) replies.append(buffer.data(), count);
  return count > 0;
}

// Sends a piece only when the daemon has read the one before, and gives all that it answers.
std::string converse(const char* door, std::string_view requests, std::uint8_t cuts) {
  static const ServedDaemon daemon;
  const client::Socket socket = *client::Socket::connect(scratch_path(door));
  std::string replies;
  for (const Bytes& piece : pieces_of(requests, cuts)) {
    if (!socket.send(piece)) break;
    for (int unread = 1; unread > 0 && receive_into(replies, socket.fd(), 0);) {
      std::this_thread::yield();
      QEEP_CHECK(ioctl(socket.fd(), SIOCOUTQ, &unread) == 0);
    }
  }
  shutdown(socket.fd(), SHUT_WR);
  for (bool open = true; open;) open = receive_into(replies, socket.fd(), -1);
  return replies;
}

template <typename T>
T parameter(const Request& request, std::string_view name) {
  const T* value = std::get_if<T>(request.find(name));
  return value ? *value : T{};
}

// The streaming reader, against the library's tree.
void check_reading(const Request& request, std::string_view message) {
  const auto tree = Json::parse(message);
  const Json& method = tree.at("method");
  QEEP_CHECK(method.is_null() || method == request.method);  // A repeated name may end as null.
}

// Calls that would change the daemon, and so the fate of later inputs, or keep it busy for long.
bool is_unfit(Input requests) {
  while (!requests.rest().empty()) {
    const auto parsed = varlink::parse_request(requests.until('\0'));
    const auto* request = std::get_if<Request>(&parsed);
    if (request == nullptr) return false;
    const auto slots = static_cast<std::uint64_t>(parameter<std::int64_t>(*request, "slots"));
    if (slots > 8 && slots <= kSlotsAtOnce) return true;
    for (const char* change : {"Keys.Create", "Keys.Import", "Keys.Delete"}) {
      if (request->method.ends_with(change)) return true;
    }
  }
  return false;
}

// Whether the reply is a success. Where it can show which request it answers, it must.
bool check_reply(const Request& request, Input& replies) {
  QEEP_CHECK(replies.rest().find('\0') != std::string_view::npos);
  const auto reply = Json::parse(replies.until('\0'));
  const Json& fields = reply.at("parameters");
  const auto text = [&](const char* name) { return fields.at(name).get<std::string>(); };
  QEEP_CHECK(fields.is_object());
  if (reply.contains("error")) {
    QEEP_CHECK(!fields.contains("reason") || !text("reason").empty());
    QEEP_CHECK(!fields.contains("method") || text("method") == request.method);
    return false;
  }
  QEEP_CHECK(fields.contains("bytes") == (request.method == "io.qeep.Entropy.GetRandom"));
  QEEP_CHECK(fields.contains("proof") == (request.method == "io.qeep.Vrf.Prove"));
  QEEP_CHECK(!fields.contains("bytes") ||
             std::ssize(*from_hex(text("bytes"))) == parameter<std::int64_t>(request, "size"));
  QEEP_CHECK(!fields.contains("proof") ||
             text("input") == lower_case(parameter<std::string>(request, "input")));
  return true;
}

// With no sources, there are no full-entropy bytes.
void check_byte_stream(Input requests, Input& replies) {
  while (requests.rest().size() >= StreamHeader::kSize) {
    const auto request = StreamHeader::read(bytes_of(requests.take(8)).first<8>());
    const auto reply = StreamHeader::read(bytes_of(replies.take(8)).first<8>());
    StreamStatus status = StreamStatus::kOk;
    if (request.code == kFullEntropyFlag && request.size > 0) {
      status = StreamStatus::kNotEnoughEntropy;
    }
    if (request.code > 1 || request.size > kMaxStreamRequest) status = StreamStatus::kBadRequest;
    QEEP_CHECK(reply.code == static_cast<std::uint32_t>(status));
    QEEP_CHECK(reply.size == (status == StreamStatus::kOk ? request.size : 0));
    QEEP_CHECK(replies.take(reply.size).size() == reply.size);
  }
}

void check_varlink(Input requests) {
  const std::uint8_t cuts = requests.byte();
  if (is_unfit(requests)) return;
  const std::string received = converse("varlink", requests.rest(), cuts);
  Input replies{bytes_of(received)};
  while (requests.rest().find('\0') != std::string_view::npos) {
    const std::string_view message = requests.until('\0');
    const auto parsed = varlink::parse_request(message);
    if (const auto* malformed = std::get_if<varlink::Malformed>(&parsed)) {
      QEEP_CHECK(*malformed == varlink::Malformed::kSyntax || !check_reply({}, replies));
      break;
    }
    const auto& request = std::get<Request>(parsed);
    check_reading(request, message);
    if (!request.oneway && check_reply(request, replies) && request.upgrade) {
      check_byte_stream(requests, replies);
      break;
    }
  }
  QEEP_CHECK(replies.rest().empty());
}

Texts varlink_seeds() {
  const auto call = [](const char* method, const char* parameters, const char* flag = "more") {
    return fmt::format(R"({{"method":"{}","parameters":{{{}}},"{}":true}})", method, parameters,
                       flag) +
           '\0';
  };
  const std::string random = call("io.qeep.Entropy.GetRandom", R"("size":3)");
  Texts seeds{
      call("org.varlink.service.GetInfo", "", "oneway") + call("io.qeep.Entropy.GetStatus", ""),
      call("org.varlink.service.GetInterfaceDescription", R"("interface":"io.qeep.Vrf")"),
      call("io.qeep.Entropy.GetRandom", R"("size":9,"full_entropy":true,"timeout_ms":0)"),
      call("io.qeep.Entropy.OpenStream", "", "upgrade") +
          options({5, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 1, 0, 0, 0}),
      call("io.qeep.Vrf.Prove", R"("key":"cardano","input":"aB","nonce":"pool")") + random,
      call("io.qeep.Vrf.Verify", R"("type":"tai","public_key":"00","input":"","proof":"11")"),
      call("io.qeep.Vrf.Schedule", R"("key":"cardano","nonce":"neutral","stake":"1/2",)"
                                   R"("first_slot":7,"slots":1,"tpraos":true,"d":"0.5")"),
      call("io.qeep.Keys.List", "") + call("io.qeep.Keys.Show", R"("name":"ed25519")"),
      call("io.qeep.Keys.Export", R"("name":"cardano","secret":null)"),
      call("io.qeep.Keys.Sign", R"("key":"ed25519","input":"00")") + random,
      call("io.qeep.Keys.Verify", R"("type":"ed25519","public_key":"","input":"","signature":"")"),
      call("io.qeep.Keys.Encapsulate", R"("type":"ml-kem-512","public_key":"00")"),
      call("io.qeep.Keys.Decapsulate", R"("key":"ed25519","ciphertext":[1.5,{"a":-1}])"),
      random + std::string(varlink::kMaxDepth + 1, '[') + '\0'};
  for (std::string& seed : seeds) seed.insert(0, options({6}));
  return seeds;
}

void check_egd(Input requests) {
  const std::uint8_t cuts = requests.byte();
  const std::string received = converse("egd", requests.rest(), cuts);
  Input replies{bytes_of(received)};
  while (!requests.rest().empty()) {
    const std::uint8_t command = requests.byte();
    if (command == 0) {
      QEEP_CHECK(replies.take(4) == options({1, 0, 0, 0}));
    } else if (command == 1 || command == 2) {
      if (requests.rest().empty()) break;
      const std::uint8_t size = requests.byte();
      QEEP_CHECK(command == 2 || replies.take(1) == options({size}));
      QEEP_CHECK(replies.take(size).size() == size);
    } else if (command == 3) {
      requests.take(2);
      requests.take(requests.byte());
    } else if (command == 4) {
      QEEP_CHECK(replies.take(replies.byte()) == std::to_string(getpid()));
    } else {
      break;
    }
  }
  QEEP_CHECK(replies.rest().empty());
}

Texts egd_seeds() { return {options({1, 0, 1, 9, 2, 9, 3, 0, 8, 1, 'x', 4, 5})}; }

const Parser kVarlink{"socket", check_varlink, varlink_seeds,
                      R"("oneway":true, "epoch_start":1, "proofs":true, "f":"1", "timeout_ms":-1, )"
                      R"(9223372036854775807 65536 \u0000 \ud800 null false)",
                      2000};
const Parser kEgd{"socket", check_egd, egd_seeds, "", 1000};

}  // namespace
}  // namespace qeep::fuzz
