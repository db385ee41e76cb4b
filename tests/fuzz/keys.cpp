// Key files in every format, and the records of the key store.
#include <algorithm>

#include "base/text.h"
#include "keys/key_file.h"
#include "keys/key_record.h"
#include "tests/fuzz/fuzz.h"
#include "vrfd/hash.h"

namespace qeep::fuzz {
namespace {

constexpr std::array kKeyFormats{KeyFormat::kHex, KeyFormat::kPem, KeyFormat::kCardano};

// What is accepted can be written again, and then reads as the same key.
void check_key_text(ByteView text, std::uint8_t choice) {
  if (const auto key = parse_public_key(text); accepted(key) && !key->empty()) {
    QEEP_CHECK(*parse_public_key(*format_public_key(key_types()[0], *key, KeyFormat::kHex)) ==
               *key);
  }
  const KeyType* wanted = choice % 16 < key_types().size() ? &key_types()[choice % 16] : nullptr;
  const auto key = parse_secret_key(text, wanted);
  if (!accepted(key)) return;
  QEEP_CHECK(wanted == nullptr || key->type == wanted);
  QEEP_CHECK(key->seed.size() == key->type->seed_size);

  const KeyFormat format = kKeyFormats.at(choice / 16 % kKeyFormats.size());
  if (format == KeyFormat::kCardano && key->type->suite != Suite::kCardano) return;
  const SecretBytes written = *format_secret_key(*key->type, key->seed, format);
  QEEP_CHECK(std::ranges::equal(parse_secret_key(written, key->type)->seed, key->seed));
}

void check_key_file(Input input) {
  const std::uint8_t choice = input.byte();
  const std::string_view text = input.rest();
  check_key_text(bytes_of(text), choice);
  // A file of raw bytes must not pass for hex.
  QEEP_CHECK(!accepted(parse_hex_file(bytes_of(text))) ||
             without_bom(text).find_first_not_of("0123456789abcdefABCDEFxX: \t\r\n") ==
                 std::string_view::npos);
}

// A secret and a public file for one type of each family.
Texts key_files(KeyFormat format) {
  Texts files;
  for (const char* name : {"cardano", "p256-tai", "ml-kem-512", "ml-dsa-44"}) {
    const KeyType& type = **find_key_type(name);
    const Bytes seed(type.seed_size, 7);
    const Bytes public_key =
        type.nist_number != 0 ? Bytes(type.public_size, 9) : *type.public_key(seed);
    for (const auto& file :
         {format_secret_key(type, seed, format), format_public_key(type, public_key, format)}) {
      if (file) files.emplace_back(text_of(*file));
    }
  }
  return files;
}

Texts key_file_seeds() {
  Texts seeds;
  for (const KeyFormat format : kKeyFormats) {
    for (const std::string& file : key_files(format)) seeds.push_back(options({15}) + file);
  }
  return seeds;
}

// Mutations of base64 rarely make sense as DER, so here the input is wrapped.
void check_der(Input input) {
  const std::uint8_t choice = input.byte();
  const char* label = std::array{"PRIVATE", "PUBLIC", "EC PRIVATE"}.at(input.byte() % 3);
  std::string pem = fmt::format("-----BEGIN {} KEY-----\n", label);
  while (!input.rest().empty()) pem += to_base64(bytes_of(input.take(48))) + '\n';
  check_key_text(bytes_of(pem + fmt::format("-----END {} KEY-----\n", label)), choice);
}

Texts der_seeds() {
  Texts seeds;
  for (const std::string& file : key_files(KeyFormat::kPem)) {
    Input pem{bytes_of(file)};
    if (file.starts_with("qeep")) pem.until('\n');
    const int label = pem.until('\n').ends_with("PRIVATE KEY-----") ? 0 : 1;
    seeds.push_back(options({31, label}).append(text_of(*from_base64(pem.until('-')))));
  }
  // ML-DSA-44 with both the seed and a (short) expanded key.
  const std::string both =
      "3082014202010030"
      "0b0609608648016503040311"
      "0482012e3082012a0420" +
      std::string(64, '7') + "04820104" + std::string(520, '9');
  seeds.push_back(options({31, 0}).append(text_of(*from_hex(both))));
  // Ed25519 in version 2, with attributes and a public key.
  const std::string version2 = "3053020101300506032b657004220420" + std::string(64, '7') +
                               "a000812100" + std::string(64, '9');
  seeds.push_back(options({31, 0}).append(text_of(*from_hex(version2))));
  return seeds;
}

// No mutation would keep the checksum right, so it is added here.
void check_record(Input input) {
  const std::string_view body = input.rest();
  QEEP_CHECK(!accepted(decode_record(bytes_of(body))));
  const std::string file = fmt::format("{}checksum {}\n", body, to_hex(blake2b(bytes_of(body))));
  const Result<KeyRecord> record = decode_record(bytes_of(file));
  if (!accepted(record)) return;
  QEEP_CHECK(!format_time(record->origin.time).empty());  // As a list of keys shows it.

  const SecretBytes written = encode_record(*record);
  const KeyRecord again = *decode_record(written);
  QEEP_CHECK(again.type == record->type && std::ranges::equal(again.seed, record->seed));
  QEEP_CHECK(std::ranges::equal(encode_record(again), written));
}

Texts record_seeds() {
  return {"qeep-key 1\ntype ell2\ngroup pool\ngrade mixed\ntime 1700000000\nsource a\nseed " +
          std::string(64, '7') + '\n'};
}

const Parser kKeyFile{"keys", check_key_file, key_file_seeds,
                      "0x \xef\xbb\xbf \r\n ENCRYPTED \"type\" \"cborHex\"", 1000};
const Parser kDer{"keys", check_der, der_seeds, "", 600};
const Parser kRecord{"keys", check_record, record_seeds,
                     "ml-kem-768 imported full-entropy 999999999", 2000};

}  // namespace
}  // namespace qeep::fuzz
