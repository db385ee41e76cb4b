#include "keys/der.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "keys/openssl.h"

namespace qeep::der {

SecretBytes element(std::uint8_t tag, std::initializer_list<ByteView> parts) {
  std::size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  QEEP_CHECK(size < 64 * kKiB);
  const auto low = static_cast<std::uint8_t>(size);
  const auto high = static_cast<std::uint8_t>(size >> 8);
  const Bytes long_head = high == 0 ? Bytes{tag, 0x81, low} : Bytes{tag, 0x82, high, low};
  SecretBytes out{size < 128 ? Bytes{tag, low} : long_head};
  for (const ByteView part : parts) out.append(part);
  return out;
}

std::optional<ByteView> take(ByteView& rest, std::uint8_t tag) {
  if (rest.size() < 2 || rest[0] != tag || rest[1] == 0x80 || rest[1] > 0x82) return std::nullopt;
  const std::size_t head = rest[1] < 0x80 ? 2 : 2 + rest[1] - 0x80;
  if (rest.size() < head) return std::nullopt;
  std::size_t size = head == 2 ? rest[1] : 0;
  for (const std::uint8_t byte : rest.first(head).subspan(2)) size = size << 8 | byte;
  if (size > rest.size() - head) return std::nullopt;
  const ByteView content = rest.subspan(head, size);
  rest = rest.subspan(head + size);
  return content;
}

SecretBytes from_pem(ByteView text, const char* label) {
  const auto in = owned<BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  unsigned char* data = nullptr;
  long size = 0;
  SecretBytes content;
  if (PEM_bytes_read_bio_secmem(&data, &size, nullptr, label, in.get(), nullptr, nullptr) == 1) {
    content.append({data, static_cast<std::size_t>(size)});
    OPENSSL_secure_clear_free(data, size);
  }
  ERR_clear_error();
  return content;
}

SecretBytes to_pem(ByteView content, const char* label) {
  const auto out = owned<BIO_free>(BIO_new(BIO_s_secmem()));
  const auto size = static_cast<long>(content.size());
  QEEP_CHECK(PEM_write_bio(out.get(), label, "", content.data(), size) > 0);
  return content_of(out.get());
}

}  // namespace qeep::der
