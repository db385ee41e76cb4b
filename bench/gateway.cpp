// qeep-gateway against nginx with a static file of as many bytes, under wrk on kept TLS
// connections. Each server has one thread on one core, and wrk has another core.
#include <benchmark/benchmark.h>

#include "base/handle.h"
#include "programs.h"

namespace qeep::bench {
namespace {

constexpr int kGatewayPort = 18443;
constexpr int kNginxPort = 18444;

std::string output_of(const std::string& command) {
  // NOLINTNEXTLINE(cert-env33-c): the command is our own.
  const auto pipe = owned<pclose>(popen(command.c_str(), "r"));
  return std::string{text_of(*read_file(fmt::format("/dev/fd/{}", fileno(pipe.get())), kMiB))};
}

class Servers {
 public:
  explicit Servers(std::size_t size) {
    const std::size_t block = std::min(size, 64 * kKiB);
    write("file", text_of(simulated_samples(size)));
    write("key", "a-key-for-the-benchmark");
    write("order.lua", fmt::format("wrk.method = 'POST'\n"
                                   "wrk.headers['X-API-KEY'] = 'a-key-for-the-benchmark'\n"
                                   R"(wrk.body = '{{"block_size":{},"block_count":{}}}')",
                                   block, size / block));
    write("gateway.toml",
          fmt::format("listen = '127.0.0.1:{}'\ncert = 'cert'\nkey = 'tls-key'\nsocket = '{}'\n"
                      "state_dir = 'state'\n[[client]]\nname = 'wrk'\nkey_file = 'key'\n",
                      kGatewayPort, daemon_.socket_path()));
    write("nginx.conf",
          fmt::format("pid pid; events {{}} http {{ access_log off; keepalive_requests 100000000;"
                      "open_file_cache max=8; ssl_protocols TLSv1.3; client_body_temp_path t;"
                      "proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;"
                      "server {{ listen 127.0.0.1:{} ssl; ssl_certificate cert;"
                      "ssl_certificate_key tls-key; root .; }} }}",
                      kNginxPort));
    in_folder(
        "chmod 755 . && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
        "-subj /CN=bench -keyout tls-key -out cert");
    gateway_ = start({"qeep-gateway", "--config", folder_.path + "/gateway.toml"}, 1);
    const OnCores first{1};
    in_folder("nginx -e log -p $PWD -c nginx.conf; sleep 1");
  }
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers() {
    in_folder("kill $(cat pid); while test -e pid; do sleep 0.1; done");
    kill(gateway_, SIGTERM);
    finish(gateway_);
  }

  double requests_a_second(int connections, std::string_view script, int port,
                           std::string_view path) const {
    const OnCores second{1, 1};
    const std::string said = in_folder(fmt::format("wrk -t1 -c{} -d2 {} https://127.0.0.1:{}/{}",
                                                   connections, script, port, path));
    const std::size_t figure = said.find("Requests/sec:");
    QEEP_CHECK(figure != std::string::npos && said.find("Non-2xx") == std::string::npos &&
               said.find("Socket errors") == std::string::npos);
    return std::stod(said.substr(figure + 13));
  }

 private:
  void write(const std::string& name, std::string_view content) const {
    std::ofstream{folder_.path + '/' + name} << content;
  }
  std::string in_folder(const std::string& command) const {
    return output_of(fmt::format("cd {} && ({}) 2>/dev/null", folder_.path, command));
  }

  ScratchFolder folder_;
  PrivateDaemon daemon_;
  pid_t gateway_ = 0;
};

void over_tls(benchmark::State& state, std::size_t size, int connections) {
  const Servers servers{size};
  double ours = 0;
  double nginx = 0;
  for ([[maybe_unused]] auto iteration : state) {
    ours = std::max(
        ours, servers.requests_a_second(connections, "-s order.lua", kGatewayPort, "v1/entropy"));
    nginx = std::max(nginx, servers.requests_a_second(connections, "", kNginxPort, "file"));
  }
  state.counters["ours"] = ours;
  state.counters["nginx"] = nginx;
  state.counters["ratio"] = ours / nginx;
}

BENCHMARK_CAPTURE(over_tls, small, 32, 32)->Iterations(2);
BENCHMARK_CAPTURE(over_tls, bulk, kMiB, 8)->Iterations(2);

}  // namespace
}  // namespace qeep::bench

BENCHMARK_MAIN();
