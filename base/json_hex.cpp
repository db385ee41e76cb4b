// Apart from json.cpp, so that the provider, which sends no hex, does not link libsodium.
#include "base/json.h"

namespace qeep::json {

void Writer::put_hex(ByteView bytes) {
  open('"');
  text_ += to_hex(bytes);
  close('"');
}

bool Value::get(Bytes& out) const {
  const std::string* hex = text();
  out.resize(hex ? hex->size() / 2 : 0);
  return hex != nullptr && from_hex(*hex, out);
}

bool Value::get(SecretBytes& out) const {
  const std::string* hex = text();
  out = SecretBytes{hex ? hex->size() / 2 : 0};
  return hex != nullptr && from_hex(*hex, out);
}

}  // namespace qeep::json
