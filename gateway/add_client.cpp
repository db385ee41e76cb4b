#include "gateway/add_client.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "gateway/gateway.h"

namespace qeep::gateway {
namespace {

Result<std::string> url_of(const Settings& settings) {
  const ListenAddress& listen = settings.config.listen;
  const std::string host = settings.tls ? settings.tls->first_host() : listen.host;
  if (host.empty() || listen.port == 0) {
    return bad_input(
        "cannot work out the gateway's URL from its certificate and its listen setting; give "
        "--url, such as https://qrng.example:8443");
  }
  return fmt::format("{}://{}:{}", settings.tls ? "https" : "http",
                     host.find(':') == std::string::npos ? host : '[' + host + ']', listen.port);
}

// A JSON string is a TOML string too.
std::string source_table(const std::string& url, const Settings& settings, std::uint64_t quota) {
  std::string text = fmt::format(
      "[[source]]\nname = \"gateway\"\nkind = \"open-qrng\"\nurl = {}\n"
      "key_file = \"/etc/qeep/gateway.key\"\n",
      json::encode(url));
  if (settings.tls && settings.tls->is_self_signed()) {
    text += "ca_file = \"/etc/qeep/gateway.pem\"\n";
  }
  if (quota == 0) return text + "entropy_type = \"mixed\"\n";
  // Ideal bytes assess at 6.6 bits or more.
  return text + "entropy_type = \"full-entropy\"\nentropy = 6.5\ncredit = true\n";
}

Status save_new_key(const std::string& path, const std::string& key) {
  const Fd file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!file) {
    return bad_input("{}: cannot create the key's file: {}; name another with --key-file",
                     printable(path), errno_text());
  }
  return write_all(file.get(), bytes_of(key + '\n')).at(printable(path));
}

Status replace_keeping_owner(const std::string& path, const std::string& text) {
  struct stat old{};
  QEEP_CHECK(stat(path.c_str(), &old) == 0);
  PendingFile file = QEEP_TRY(PendingFile::create(path, old.st_mode & ALLPERMS));
  if (fchown(file.fd(), old.st_uid, old.st_gid) != 0) {
    return unavailable("{}: cannot keep its owner: {}; run this as root", path, errno_text());
  }
  QEEP_TRY(write_all(file.fd(), bytes_of(text)).at(path));
  return file.commit();
}

void print_next_steps(const std::string& key_file, const Settings& settings) {
  fmt::print(
      stderr,
      "\n"
      "On the client's machine, add the [[source]] above to /etc/qeep/qeep.toml, "
      "and install {} as\n"
      "/etc/qeep/gateway.key, with owner qeep and mode 400. The gateway keeps only its hash.\n",
      printable(key_file));
  if (settings.tls && settings.tls->is_self_signed()) {
    fmt::print(stderr, "Copy {} there too, as /etc/qeep/gateway.pem.\n",
               printable(settings.config.tls->cert));
  }
  fmt::print(stderr, "On this machine, run `systemctl reload-or-restart qeep-gateway`.\n");
}

}  // namespace

Status add_client(const std::string& config_path, const NewClient& client) {
  QEEP_TRY(check_client_name(client.name));
  const std::uint64_t quota =
      QEEP_TRY(parse_size(client.full_entropy_per_day).at("--full-entropy-per-day"));
  const Settings settings = QEEP_TRY(load_settings(config_path));
  const std::string url = client.url.empty() ? QEEP_TRY(url_of(settings)) : client.url;

  // The file is replaced, so the lock against a second add-client is on its folder.
  const std::filesystem::path real = std::filesystem::canonical(config_path);
  const Fd folder{open(real.parent_path().c_str(), O_RDONLY | O_CLOEXEC)};
  if (!folder || flock(folder.get(), LOCK_EX) != 0) {
    return unavailable("{}: cannot lock its folder: {}", config_path, errno_text());
  }
  Secret<32> random;
  randombytes_buf(random.expose().data(), random.expose().size());
  const std::string key = to_hex(random.expose());
  const SecretBytes before = QEEP_TRY(read_file(real, kLargestConfig));
  const std::string text = fmt::format(
      "{}\n[[client]]\nname = \"{}\"\nkey_sha256 = \"{}\"\nfull_entropy_per_day = {}\n"
      "requests_per_second = {}\n",
      text_of(before), client.name, to_hex(hash_of_key(key)), quota, client.requests_per_second);
  QEEP_TRY(parse_config(text, config_path).at("the client was not added"));

  const std::string key_file = client.key_file.empty() ? client.name + ".key" : client.key_file;
  QEEP_TRY(save_new_key(key_file, key));
  if (Status saved = replace_keeping_owner(real, text); !saved) {
    unlink(key_file.c_str());
    return saved;
  }
  QEEP_TRY(write_all(STDOUT_FILENO, bytes_of(source_table(url, settings, quota))));
  print_next_steps(key_file, settings);
  return Ok{};
}

}  // namespace qeep::gateway
