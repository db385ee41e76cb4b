#include "beacon/plan.h"

#include <endian.h>

#include "base/text.h"

namespace qeep::beacon {
namespace {

auto numbers_of(auto& plan) {
  return std::array{&plan.round, &plan.entrants, &plan.total_weight, &plan.winners, &plan.reserves};
}

auto texts_of(auto& plan) { return std::array{&plan.title, &plan.column, &plan.weight_column}; }

Status check_plan_text(const std::string& text) {
  if (text.size() > kLongestPlanText) {
    return bad_input("a title or a column's name can be at most {} bytes long; shorten it",
                     kLongestPlanText);
  }
  if (printable(text) == text) return Ok{};
  return bad_input("'{}' is not one line of UTF-8; remove its control characters", printable(text));
}

}  // namespace

Status check_plan(const Chain& chain, const Plan& plan) {
  for (const std::string* text : texts_of(plan)) QEEP_TRY(check_plan_text(*text));
  if (plan.list_hash.size() != sizeof(Bytes32)) {
    return bad_input("a list's hash must have 32 bytes");
  }
  if (plan.round == 0 || plan.round > chain.round_at(kYear10000Ms - 1)) {
    return bad_input(
        "the round must be 1 or more, and due before the year 10000; choose another round");
  }
  if (plan.total_weight > kLargestPlanNumber || plan.entrants > plan.total_weight) {
    return bad_input("each entrant's weight must be 1 or more, and the total weight at most {}",
                     format_count(kLargestPlanNumber));
  }
  if (plan.winners == 0 || plan.winners > plan.entrants ||
      plan.reserves > plan.entrants - plan.winners) {
    return bad_input(
        "a draw needs at least 1 winner, and winners plus reserves can be at most the number of "
        "entrants, {}",
        format_count(plan.entrants));
  }
  return Ok{};
}

Bytes input_of(const Chain& chain, const Plan& plan) {
  SecretBytes input{bytes_of(kPlanPrefix)};
  input.append(chain.hash());
  input.append(plan.list_hash);
  for (const std::uint64_t* number : numbers_of(plan)) {
    codec::put(input, std::uint64_t{htobe64(*number)});
  }
  for (const std::string* text : texts_of(plan)) {
    codec::put(input, static_cast<std::uint8_t>(text->size()));
    input.append(bytes_of(*text));
  }
  return copy_of(input);
}

std::optional<Plan> plan_in(const Chain& chain, ByteView input) {
  if (!text_of(input).starts_with(kPlanPrefix)) return std::nullopt;
  codec::Reader reader{input.subspan(kPlanPrefix.size())};
  std::array<Bytes32, 2> hashes{};
  if (!reader.take(hashes) || hashes[0] != chain.hash()) return std::nullopt;
  Plan plan{.list_hash = copy_of(hashes[1])};
  for (std::uint64_t* number : numbers_of(plan)) {
    if (!reader.take(*number)) return std::nullopt;
    *number = be64toh(*number);
  }
  for (std::string* text : texts_of(plan)) {
    std::uint8_t size = 0;
    if (!reader.take(size)) return std::nullopt;
    for (std::uint8_t byte = 0; text->size() < size; text->push_back(static_cast<char>(byte))) {
      if (!reader.take(byte)) return std::nullopt;
    }
  }
  return reader.at_end() && check_plan(chain, plan) ? std::optional{plan} : std::nullopt;
}

Bytes32 plan_id(ByteView input) {
  Hash hash{Hash::Kind::kSha512};
  return first_half(hash.add(input).finish());
}

}  // namespace qeep::beacon
