// Prometheus's text format. A name that ends in _total is a counter, and any other a gauge.
#pragma once

#include "protocol/entropy.h"

namespace qeep::report {

class MetricsPage {
 public:
  using Labelled = std::pair<std::string, std::uint64_t>;

  // A metric without a value is left out.
  template <typename T>
  void add(std::string_view name, std::string_view help, const T& value) {
    add_lines(name, help, line(name, "", value));
  }
  void add_labelled(std::string_view name, std::string_view help, std::string_view label_name,
                    std::span<const Labelled> values);
  void add_lines(std::string_view name, std::string_view help, const std::string& lines);

  static std::string label(std::string_view name, std::string_view value);
  template <typename T>
  static std::string line(std::string_view name, const std::string& labels, const T& value) {
    if constexpr (json::Optional<T>) {
      return value ? line(name, labels, *value) : "";
    } else {
      return fmt::format("qeep_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}',
                         json::encode(+value));  // The sign makes a bool 0 or 1.
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// `status` is null if the daemon did not answer, which is reported too.
MetricsPage daemon_metrics(const protocol::DaemonStatus* status);

}  // namespace qeep::report
