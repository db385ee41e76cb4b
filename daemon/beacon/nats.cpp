#include "daemon/beacon/nats.h"

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace qeep::nats {
namespace {

Status set_tls(natsOptions* options, const TlsFiles& files) {
  QEEP_TRY(check(natsOptions_SetSecure(options, true), "TLS"));
  if (!files.ca.empty()) {
    QEEP_TRY(check(natsOptions_LoadCATrustedCertificates(options, files.ca.c_str()), "ca_file"));
  }
  if (files.client_key.empty()) return Ok{};
  return check(natsOptions_LoadCertificatesChain(options, files.client_certificate.c_str(),
                                                 files.client_key.c_str()),
               "client_cert and client_key");
}

Status set_credentials(natsOptions* options, const BrokerSettings& settings) {
  if (!settings.credentials_file.empty()) {
    QEEP_TRY(check(natsOptions_SetUserCredentialsFromFiles(
                       options, settings.credentials_file.c_str(), nullptr),
                   "credentials_file"));
  }
  if (settings.password_file.empty()) return Ok{};
  const std::string password = QEEP_TRY(read_api_key(settings.password_file));
  return check(settings.user.empty()
                   ? natsOptions_SetToken(options, password.c_str())
                   : natsOptions_SetUserInfo(options, settings.user.c_str(), password.c_str()),
               "password_file");
}

void set_timing(natsOptions* options) {
  natsOptions_SetTimeout(options, 1000);
  natsOptions_SetWriteDeadline(options, 1000);
  natsOptions_SetPingInterval(options, 1000);
  natsOptions_SetMaxPingsOut(options, 3);
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, 250);
}

}  // namespace

Status check(natsStatus status, std::string_view what) {
  if (status == NATS_OK) return Ok{};
  natsStatus last = NATS_OK;
  const char* words = nats_GetLastError(&last);
  std::string_view cause = last == status && words ? words : natsStatus_GetText(status);
  // libnats leads with the place in its own source.
  if (const auto end = cause.find("): "); cause.starts_with('(') && end != std::string_view::npos) {
    cause.remove_prefix(end + 3);
  }
  return unavailable("{}: {}", what, printable(cause));
}

Result<std::shared_ptr<natsConnection>> connect(const BrokerSettings& settings) {
  natsOptions* options = nullptr;
  QEEP_TRY(check(natsOptions_Create(&options), "libnats"));
  const Owned<natsOptions, natsOptions_Destroy> owner{options};
  std::vector<const char*> urls(settings.servers.size());
  std::ranges::transform(settings.servers, urls.begin(), &std::string::c_str);
  QEEP_TRY(check(natsOptions_SetServers(options, urls.data(), static_cast<int>(urls.size())),
                 "servers"));
  natsOptions_SetName(options, "qeepd");
  natsOptions_SetNoEcho(options, true);
  // Without a handler, libnats prints its troubles to standard error.
  natsOptions_SetErrorHandler(
      options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  set_timing(options);
  if (settings.tls) QEEP_TRY(set_tls(options, settings.files));
  QEEP_TRY(set_credentials(options, settings));

  natsConnection* connection = nullptr;
  const Status connected = check(natsConnection_Connect(&connection, options), "connecting");
  if (!connected) {
    return unavailable("{}; check the servers, their certificates and the credentials",
                       connected.error().message);
  }
  return std::shared_ptr<natsConnection>{connection, natsConnection_Destroy};
}

}  // namespace qeep::nats
