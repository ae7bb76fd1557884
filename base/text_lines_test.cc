#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.base.text_lines;

namespace morpho {
namespace {

using ::testing::ElementsAre;

TEST(LinesTest, TakesAnySystemsLineEnds) {
  const std::vector<TextLine> lines =
      TextLinesOf("\xEF\xBB\xBF# note\r\na\t b # c\r\rd").value();
  ASSERT_EQ(lines.size(), 2);
  EXPECT_THAT(lines[0].words, ElementsAre("a", "b"));
  EXPECT_EQ(lines[1].number, 4);
  MORPHO_EXPECT_ERROR(TextLinesOf(std::string("a\0", 2)), "UTF-16");
}

}  // namespace
}  // namespace morpho
