#include "vrfd/replies.h"

namespace qeep {

std::string proof_json(ByteView public_key, ByteView input, const Proven& proven) {
  return fmt::format(R"({{"public_key":"{}","input":"{}","proof":"{}","output":"{}"}})",
                     to_hex(public_key), to_hex(input), to_hex(proven.proof),
                     to_hex(proven.output));
}

std::string verdict_json(const std::optional<VrfOutput>& output) {
  if (!output) return R"({"valid":false})";
  return fmt::format(R"({{"valid":true,"output":"{}"}})", to_hex(*output));
}

std::string schedule_json(ByteView public_key, std::span<const WonSlot> won, double expected,
                          bool with_proofs) {
  std::string slots;
  std::string proofs;
  for (const auto& [slot, proven] : won) {
    const char* comma = slots.empty() ? "" : ",";
    slots += fmt::format("{}{}", comma, slot);
    if (!with_proofs) continue;
    proofs += fmt::format(R"({}{{"slot":{},"proof":"{}","output":"{}"}})", comma, slot,
                          to_hex(proven.proof), to_hex(proven.output));
  }
  return fmt::format(R"({{"public_key":"{}","slots":[{}],"count":{},"expected":{:#}{}}})",
                     to_hex(public_key), slots, won.size(), expected,
                     with_proofs ? R"(,"proofs":[)" + proofs + "]" : "");
}

}  // namespace qeep
