#pragma once

#include <string>
#include <vector>

#include "health/assessment.h"

namespace qeep {

// What a report shows of one block. No sample can be recovered from it.
struct BlockFigures {
  Assessment assessment;
  std::vector<double> shares;           // Of each value, to five decimals.
  std::vector<double> autocorrelation;  // From lag 1, likewise. Empty for constant samples.
};

BlockFigures figures_of(ByteView samples, const Assessment& assessment);
Result<BlockFigures> assess_block(ByteView samples, int bits, const Work& work);

// As JSON, with the names that NIST's tool uses.
std::string encode_assessment(const Assessment& assessment);
// The same and the rest of the figures: the form in which they are stored and sent.
std::string encode_figures(const BlockFigures& figures);
// Refuses figures that no block can have.
Result<BlockFigures> decode_figures(std::string_view text);

}  // namespace qeep
