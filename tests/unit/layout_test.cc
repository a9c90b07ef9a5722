// SPDX-License-Identifier: GPL-2.0-or-later
// The folders of vmm-tool depend one way.
#include <algorithm>
#include <regex>

#include "absl/strings/str_split.h"
#include "base/tree.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TEST(Layout, EachFolderIncludesOnlyThoseBeforeIt) {
  const Path tool = SourceDir() / "vmm-tool";
  const std::string build = ReadFile(tool / "CMakeLists.txt").value();
  std::smatch list;
  ASSERT_TRUE(
      std::regex_search(build, list, std::regex(R"(foreach\(folder ([^)]*))")));
  const std::vector<std::string> folders =
      absl::StrSplit(list.str(1), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  ASSERT_THAT(folders, testing::Contains("control"));
  for (auto folder = folders.begin(); folder != folders.end(); ++folder) {
    ASSERT_OK_AND_ASSIGN(const auto files, ListTree(tool / *folder));
    for (const std::string& file : files) {
      const std::string text = ReadFile(tool / *folder / file).value();
      for (auto later = folder + 1; later != folders.end(); ++later) {
        EXPECT_EQ(text.find("#include \"" + *later + "/"), std::string::npos)
            << *folder << "/" << file << " uses " << *later;
      }
    }
  }
}

}  // namespace
}  // namespace pvslice
