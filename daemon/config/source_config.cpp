#include "daemon/config/source_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "sources/device_source.h"

namespace qeep {
namespace {

using Keys = std::vector<std::string_view>;

constexpr auto kKindNames =
    std::to_array<std::string_view>({"file", "device", "cpu", "anu", "anu-legacy", "open-qrng"});

Keys keys_for(SourceKind kind) {
  Keys keys{"name", "kind", "bits", "entropy", "assess_every", "credit", "required"};
  if (kind == SourceKind::kFile || kind == SourceKind::kDevice) {
    keys.insert(keys.end(), {"path", "format", "word_bits", "byte_order", "low_bit"});
  } else if (kind != SourceKind::kCpu) {
    keys.insert(keys.end(), {"url", "ca_file", "requests_per_month"});
  }
  if (kind == SourceKind::kDevice) keys.emplace_back("baud");
  if (kind == SourceKind::kAnu) keys.emplace_back("key_file");
  if (kind == SourceKind::kOpenQrng) {
    keys.insert(keys.end(), {"key_file", "key_header", "client_cert", "client_key"});
  }
  return keys;
}

Keys all_source_keys() {
  Keys all;
  for (std::size_t kind = 0; kind < kKindNames.size(); ++kind) {
    std::ranges::copy(keys_for(static_cast<SourceKind>(kind)), std::back_inserter(all));
  }
  return all;
}

Result<SourceKind> read_kind(const TableReader& table) {
  const auto name = QEEP_TRY(table.text("kind"));
  const auto* found = std::ranges::find(kKindNames, lower_case(name.value_or("")));
  if (found == kKindNames.end()) {
    return bad_input("{}: {}; a source's kind is one of {}", table.place("kind"),
                     name ? fmt::format("unknown kind '{}'", printable(*name)) : "kind is missing",
                     fmt::join(kKindNames, ", "));
  }
  const auto kind = static_cast<SourceKind>(found - kKindNames.begin());
  const Keys own = keys_for(kind);
  for (const std::string_view key : all_source_keys()) {
    if (table.find(key) && std::ranges::count(own, key) == 0) {
      return bad_input("{}: a source of kind {} takes no {}; remove it", table.place(key), *found,
                       key);
    }
  }
  return kind;
}

Result<Encoding> read_encoding(const TableReader& table) {
  Encoding encoding;
  if (const auto format = QEEP_TRY(table.text("format"))) {
    encoding.format = QEEP_TRY(parse_format(*format).at(table.place("format")));
    encoding.format_given = true;
  }
  if (const auto order = QEEP_TRY(table.text("byte_order"))) {
    encoding.byte_order = QEEP_TRY(parse_byte_order(*order).at(table.place("byte_order")));
  }
  const bool binary = encoding.format == Format::kPacked || encoding.format == Format::kBits;
  encoding.bits = static_cast<int>(QEEP_TRY(table.integer("bits", 1, 8)).value_or(binary ? 1 : 8));
  encoding.word_bits = static_cast<int>(QEEP_TRY(table.integer("word_bits", 8, 64)).value_or(8));
  encoding.low_bit = QEEP_TRY(table.integer("low_bit", 0, 63));
  QEEP_TRY(validate(encoding).at(table.place("format")));
  return encoding;
}

// Rounded down, so that no more is credited than was claimed.
Result<std::optional<std::uint32_t>> read_claim(const TableReader& table, int bits) {
  const toml::node* node = table.find("entropy");
  if (node == nullptr) return bits * 500;
  if (lower_case(node->value_or("")) == "auto") return std::nullopt;
  const double claim = node->is_number() ? node->value_or(0.0) : 0.0;
  if (claim >= 0.001 && claim <= bits) return static_cast<std::uint32_t>(claim * 1000 + 1e-9);
  return bad_input(
      "{}: entropy is the min-entropy of a sample, a number from 0.001 to {} (its bits); "
      "qeep assess measures it, and \"auto\" has the daemon do so",
      table.place("entropy"), bits);
}

Result<WebSettings> read_open_qrng(const TableReader& table) {
  WebSettings web;
  web.url = QEEP_TRY(table.text("url")).value_or("");
  if (web.url.empty()) return bad_input("{}: this source needs a url", table.place());
  web.key_file = QEEP_TRY(table.secret_path("key_file")).value_or("");
  web.tls.client_certificate = QEEP_TRY(table.path("client_cert")).value_or("");
  web.tls.client_key = QEEP_TRY(table.secret_path("client_key")).value_or("");
  web.requests_per_month = INT32_MAX;  // An appliance has no meter.
  const auto header = QEEP_TRY(table.text("key_header"));
  if (!header) return web;
  web.key_header = lower_case(*header) == "bearer" ? KeyHeader::kBearer : KeyHeader::kApiKey;
  if (web.key_header == KeyHeader::kBearer || lower_case(*header) == "x-api-key") return web;
  return bad_input(R"({}: key_header is "bearer" or "x-api-key")", table.place("key_header"));
}

Result<WebSettings> read_anu_service(const TableReader& table, SourceKind kind) {
  const bool legacy = kind == SourceKind::kAnuLegacy;
  WebSettings web;
  web.url = QEEP_TRY(table.text("url"))
                .value_or(legacy ? "https://qrng.anu.edu.au/API/jsonI.php"
                                 : "https://api.quantumnumbers.anu.edu.au");
  // ANU's free allowance; and for the keyless service, about one an hour.
  web.requests_per_month = legacy ? 720 : 100;
  if (legacy) return web;
  web.key_file = QEEP_TRY(table.secret_path("key_file", "anu.key")).value_or("");
  if (!web.key_file.empty()) return web;
  return bad_input("{}: this source needs key_file, or the systemd credential anu.key",
                   table.place());
}

Result<WebSettings> read_web(const TableReader& table, SourceKind kind) {
  WebSettings web = QEEP_TRY(kind == SourceKind::kOpenQrng ? read_open_qrng(table)
                                                           : read_anu_service(table, kind));
  QEEP_TRY(check_url(web.url).at(table.place("url")));
  web.tls.ca = QEEP_TRY(table.path("ca_file")).value_or("");
  web.requests_per_month =
      QEEP_TRY(table.integer("requests_per_month", 1, INT32_MAX)).value_or(web.requests_per_month);
  return web;
}

Status read_place(const TableReader& table, SourceConfig& source) {
  if (source.kind == SourceKind::kFile || source.kind == SourceKind::kDevice) {
    source.path = QEEP_TRY(table.path("path")).value_or("");
    if (source.path.empty()) return bad_input("{}: this source needs a path", table.place());
    source.baud = QEEP_TRY(table.integer("baud", 1, INT32_MAX));
    if (!source.baud || DeviceSource::is_standard_baud(*source.baud)) return Ok{};
    return bad_input("{}: baud must be a standard rate, such as 115200", table.place("baud"));
  }
  if (source.encoding.bits != 8) {
    return bad_input("{}: this kind gives bytes; remove bits", table.place("bits"));
  }
  if (source.kind != SourceKind::kCpu) source.web = QEEP_TRY(read_web(table, source.kind));
  return Ok{};
}

}  // namespace

std::string_view name_of(SourceKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

Result<SourceConfig> read_source_config(const TableReader& table) {
  constexpr std::size_t kLongestName = 64;
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0; };
  for (const std::string_view key : kTopKeys) {
    if (table.find(key) == nullptr) continue;
    return bad_input("{}: {} belongs above the first [[source]]; move it", table.place(key), key);
  }
  QEEP_TRY(table.allow_only(all_source_keys()));
  SourceConfig source;
  source.kind = QEEP_TRY(read_kind(table));
  source.name = QEEP_TRY(table.text("name")).value_or(std::string{name_of(source.kind)});
  if (source.name.size() > kLongestName || std::ranges::any_of(source.name, is_control)) {
    return bad_input("{}: a name has up to {} bytes and no control characters", table.place("name"),
                     kLongestName);
  }
  source.encoding = QEEP_TRY(read_encoding(table));
  source.entropy_millibits = QEEP_TRY(read_claim(table, source.encoding.bits));
  source.assess_every =
      QEEP_TRY(table.integer("assess_every", 0, 366 * 86'400)).value_or(source.assess_every);
  QEEP_TRY(read_place(table, source));
  // A web service's operator sees every byte.
  source.credit = QEEP_TRY(table.flag("credit")).value_or(source.web.url.empty());
  source.required = QEEP_TRY(table.flag("required")).value_or(false);
  return source;
}

}  // namespace qeep
