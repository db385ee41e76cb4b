#include "gateway/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/files.h"
#include "base/handle.h"

namespace qeep::gateway {
namespace {

Error tls_error(const std::string& file, std::string_view remedy) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return bad_input("{}: {}; {}", file, reason ? reason : "the file cannot be read", remedy);
}

Status use_own_certificate(SSL_CTX* context, const TlsConfig& config) {
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, config.cert.c_str()) != 1) {
    return tls_error(config.cert, "cert must hold the certificate and then its chain, in PEM");
  }
  if (SSL_CTX_use_PrivateKey_file(context, config.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return tls_error(
        config.key,
        "key must hold the private key of the certificate in cert, in PEM, without a passphrase");
  }
  return Ok{};
}

}  // namespace

Result<Tls> Tls::load(const TlsConfig& config) {
  for (const std::string& file : {config.cert, config.key, config.client_ca}) {
    if (!file.empty()) QEEP_TRY(open_input(file));
  }
  Tls tls;
  tls.context_ = owned<SSL_CTX_free>(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* context = tls.context();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Only with forward secrecy do the bytes stay secret once the gateway's key is lost. For the same
  // reason no session is resumed.
  QEEP_CHECK(SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context,
                      SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_CLEANSE_PLAINTEXT);
  QEEP_TRY(use_own_certificate(context, config));
  if (config.client_ca.empty()) return tls;

  tls.authority_ = owned<X509_STORE_free>(X509_STORE_new());
  if (X509_STORE_load_file(tls.authority_.get(), config.client_ca.c_str()) != 1) {
    return tls_error(config.client_ca, "client_ca must hold one or more certificates, in PEM");
  }
  // The handshake shows that the peer holds its certificate's key. trusted_subject() does the rest.
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  return tls;
}

std::string Tls::trusted_subject(const SSL* connection) const {
  X509* certificate = SSL_get0_peer_certificate(connection);
  if (certificate == nullptr || !authority_) return "";
  const auto check = owned<X509_STORE_CTX_free>(X509_STORE_CTX_new());
  const auto text = owned<BIO_free>(BIO_new(BIO_s_mem()));
  const bool is_trusted =
      X509_STORE_CTX_init(check.get(), authority_.get(), certificate,
                          SSL_get_peer_cert_chain(connection)) == 1 &&
      X509_STORE_CTX_set_default(check.get(), "ssl_client") == 1 &&
      X509_verify_cert(check.get()) == 1 &&
      X509_NAME_print_ex(text.get(), X509_get_subject_name(certificate), 0, XN_FLAG_RFC2253) > 0;
  ERR_clear_error();
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return is_trusted ? std::string(start, size) : "";
}

std::string Tls::first_host() const {
  const auto names = owned_or_null<GENERAL_NAMES_free>(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
      SSL_CTX_get0_certificate(context()), NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const void* any = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type);
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const auto* value = static_cast<const ASN1_STRING*>(any);
    const ByteView bytes(ASN1_STRING_get0_data(value), ASN1_STRING_length(value));
    if (type == GEN_DNS && !text_of(bytes).starts_with('*')) return std::string{text_of(bytes)};
    if (type == GEN_DNS || (bytes.size() != 4 && bytes.size() != 16)) continue;
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
    return text.data();
  }
  return "";
}

bool Tls::is_self_signed() const {
  return X509_self_signed(SSL_CTX_get0_certificate(context()), 0) == 1;
}

}  // namespace qeep::gateway
