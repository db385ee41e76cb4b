// The messages of org.varlink.service.varlink.
#pragma once

#include "protocol/method.h"

namespace qeep::protocol {

struct GetInfo : json::NoFields {
  static constexpr std::string_view kName = "org.varlink.service.GetInfo";
  static Right right() { return Right::anyone(); }
  struct Reply {
    std::string vendor;
    std::string product;
    std::string version;
    std::string url;
    std::vector<std::string> interfaces;
    QEEP_FIELDS(vendor, product, version, url, interfaces)
  };
};

struct GetInterfaceDescription {
  static constexpr std::string_view kName = "org.varlink.service.GetInterfaceDescription";
  static Right right() { return Right::anyone(); }
  std::string interface;
  QEEP_FIELDS(interface)
  struct Reply {
    std::string description;
    QEEP_FIELDS(description)
  };
};

}  // namespace qeep::protocol
