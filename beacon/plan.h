// A draw's plan, and the input by which the members attest it. docs/beacon-protocol.md has the
// layout. The input starts like a round's, so no member of any release proves it on other terms.
#pragma once

#include "beacon/chain.h"
#include "protocol/beacon_documents.h"

namespace qeep::beacon {

using Plan = protocol::DrawPlan;

inline constexpr std::string_view kPlanPrefix = "qeep-beacon-v1-plan";
// Of the title and of each column's name, in bytes.
inline constexpr std::size_t kLongestPlanText = 200;
// Every number in a plan is exact in JavaScript too.
inline constexpr std::uint64_t kLargestPlanNumber = (std::uint64_t{1} << 53) - 1;

// Whether its numbers fit each other and the chain, and its texts are short lines of UTF-8.
Status check_plan(const Chain& chain, const Plan& plan);
// For a plan that passes check_plan().
Bytes input_of(const Chain& chain, const Plan& plan);
// Nothing unless this is the input of a sound plan of this chain.
std::optional<Plan> plan_in(const Chain& chain, ByteView input);
// What people call a plan by: the first half of its input's SHA-512.
Bytes32 plan_id(ByteView input);

}  // namespace qeep::beacon
