#include "report/document.h"

#include <gmock/gmock.h>

namespace qeep {
namespace {

TEST(Document, TextStaysTextInEveryPart) {
  const std::string name = "<b>\"x\"&\x1b";
  const auto write = [&](std::unique_ptr<report::Document> document) {
    document->verdict(report::Tone::kGood, name);
    document->warning(name);
    document->heading(name);
    document->paragraph(name);
    document->table({{name}, {name}});
    document->code({name});
    const report::Axis axis{0, 1, name};
    document->figure(name, report::bar_chart({{{name, 1, name}}}, axis, {{{1, name}}}), name);
    document->figure(name, report::plot({}, report::PlotStyle::kTrace, axis, axis, {{{1, name}}}),
                     name);
    return document->finish();
  };
  const std::string page = write(report::html_document(name));
  EXPECT_THAT(page, testing::HasSubstr("&#60;b&#62;&#34;x&#34;&#38;\\x1b"));
  EXPECT_THAT(page, testing::Not(testing::ContainsRegex("<b>|\x1b")));
  EXPECT_THAT(write(report::text_document()), testing::Not(testing::HasSubstr("\x1b")));
}

}  // namespace
}  // namespace qeep
