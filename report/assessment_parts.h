// The parts of a report that show one assessment, whether of a file or of a live source.
#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "health/assessment.h"
#include "report/document.h"

namespace qeep::report {

// Which estimator set the figure, and what that suggests about the source.
std::string explain(const Assessment& assessment);
Rows estimator_table(const Assessment& assessment);
void add_estimator_figure(Document& document, const Assessment& assessment,
                          std::span<const Mark> marks);
// How long `bits` of credited entropy last under some rates of use.
void add_supply_figure(Document& document, double bits, std::string_view counted_at);

}  // namespace qeep::report
