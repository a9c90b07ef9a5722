// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/testing.h"

namespace pvslice {

Path SourceDir() { return PVSLICE_SOURCE_DIR; }
Path ToolPath() { return PVSLICE_BINARY; }

ProcessResult RunTool(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), ToolPath());
  return Capture({.argv = std::move(arguments)}).value();
}

Path ScratchTest::Write(const Path& name, std::string_view content) const {
  Path path = scratch() / name;
  EXPECT_EQ(MakeDirectories(path.parent_path()), absl::OkStatus());
  // A program that is reading it, such as the exporter, must not find it empty.
  EXPECT_EQ(ReplaceFile(path, content), absl::OkStatus());
  return path;
}

}  // namespace pvslice
