// The parts of a report that show one assessment, whether of a file or of a live source.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "health/assessment.h"
#include "health/report/document.h"

namespace qeep::report {

// Rounded down, so that a claim copied from a report is one that the data supports.
std::string format_entropy(double bits);

// Which estimator set the figure, and what that suggests about the source.
std::string explain(const Assessment& assessment);
Rows estimator_table(const Assessment& assessment);
void add_estimator_figure(Document& document, const Assessment& assessment,
                          std::span<const Mark> marks);
// How long `bits` of credited entropy last under some rates of use.
void add_supply_figure(Document& document, double bits, std::string_view counted_at);

// `literal`, `bitstring`, `h_original`, `h_bitstring` and `h_assessed`, named as by NIST's tool,
// and the estimator that set the last.
nlohmann::ordered_json to_json(const Assessment& assessment);

}  // namespace qeep::report
