#pragma once

#include "health/block_figures.h"
#include "report/document.h"

namespace qeep::report {

// The histogram and the autocorrelation.
void add_block_figures(Document& document, const BlockFigures& figures);

}  // namespace qeep::report
