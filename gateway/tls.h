#pragma once

#include <openssl/types.h>

#include <memory>

#include "gateway/config.h"

namespace qeep::gateway {

// The gateway's certificate, and the authority of its clients'. A reload makes a new one.
class Tls {
 public:
  static Result<Tls> load(const TlsConfig& config);

  SSL_CTX* context() const { return context_.get(); }
  // Of the peer's certificate, as RFC 2253 writes it. Empty unless this object's authority vouches
  // for it now, whichever object the connection was made under.
  std::string trusted_subject(const SSL* connection) const;

  // These describe the gateway's own certificate.
  std::string first_host() const;
  bool is_self_signed() const;

 private:
  std::shared_ptr<SSL_CTX> context_;
  std::shared_ptr<X509_STORE> authority_;
};

}  // namespace qeep::gateway
