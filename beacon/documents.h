// The JSON that a beacon publishes, and the checks that anyone can make of it offline.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "beacon/ceremony.h"
#include "beacon/chain.h"
#include "protocol/beacon_documents.h"

namespace qeep::beacon {

// JSON from outside. It may nest without limit, and a copy recurses, so move it.
using Document = nlohmann::json;

protocol::BeaconRound round_document(const Chain& chain, std::uint64_t round, const Proof& proof,
                                     const VrfOutput& output);
protocol::BeaconInfo info_document(const Chain& chain, const Group& group);
protocol::BeaconGroup group_document(const Ceremony& certified);

// One JSON object, an array of them, or several in a row, such as one a line. Never none.
Result<std::vector<Document>> parse_documents(std::string_view text);

// What a verifier holds a round to. It takes the rest from the round's own word.
struct Anchor {
  std::optional<PointBytes> public_key;
  std::optional<Chain> chain;
};

struct Verdict {
  bool valid = false;
  std::string reason;  // Why not.
};

// An error means that the document is not of that kind, or lacks a field.
Result<Verdict> check_round_document(const Document& document, const Anchor& anchor);
// For what qeep beacon evaluate prints.
Result<Verdict> check_evaluation_document(const Document& document, const Anchor& anchor);
Result<Anchor> anchor_in_info(const Document& document);

struct RecordVerdict : Verdict {
  Anchor anchor;
  std::vector<const Ceremony*> certified;  // The oldest first.
  std::vector<Cheat> cheats;
};
// The verdict points into `ceremonies`, which starts empty.
Result<RecordVerdict> check_record_document(const Document& document, Ceremonies& ceremonies,
                                            const Random& random);

}  // namespace qeep::beacon
