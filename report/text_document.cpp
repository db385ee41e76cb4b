#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/document.h"

namespace qeep::report {
namespace {

constexpr std::size_t kTextColumns = 80;

class TextDocument : public Document {
 public:
  void verdict(Tone tone, std::string_view words) override {
    paragraph(fmt::format("{}: {}", tone == Tone::kGood ? "PASS" : "FAIL", words));
  }
  void warning(std::string_view words) override { paragraph(fmt::format("Warning: {}", words)); }
  void heading(std::string_view words) override { text_ += printable(words) + '\n'; }

  void paragraph(std::string_view words) override {
    const std::string plain = printable(words);
    std::string_view rest = plain;
    while (rest.size() > kTextColumns) {
      const std::size_t space = rest.rfind(' ', kTextColumns);
      if (space == std::string_view::npos) break;
      text_ += fmt::format("{}\n", rest.substr(0, space));
      rest.remove_prefix(space + 1);
    }
    text_ += fmt::format("{}\n\n", rest);
  }

  void table(const Rows& rows) override {
    std::vector<std::size_t> widths(rows.at(0).size());
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        widths[i] = std::max(widths[i], printable(row[i]).size());
      }
    }
    for (const auto& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        text_ += fmt::format("  {:{}}", printable(row[i]), widths[i]);
      }
      text_.erase(text_.find_last_not_of(' ') + 1);
      text_ += '\n';
    }
    text_ += '\n';
  }
  void facts(const Rows& rows) override { table(rows); }

  void code(const std::vector<std::string>& lines) override {
    for (const std::string& line : lines) text_ += printable(line) + '\n';
    text_ += '\n';
  }
  void figure(std::string_view /*title*/, const Svg& /*picture*/,
              std::string_view /*caption*/) override {}

  // Each part ends in an empty line, which the last does not need.
  std::string finish() override { return text_.substr(0, text_.size() - 1); }

 private:
  std::string text_;
};

}  // namespace

std::unique_ptr<Document> text_document() { return std::make_unique<TextDocument>(); }

}  // namespace qeep::report
