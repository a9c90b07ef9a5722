# SPDX-License-Identifier: GPL-2.0-or-later
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pvslice_library(base absl::status absl::statusor absl::strings absl::str_format
  absl::time absl::cleanup nlohmann_json::nlohmann_json Threads::Threads
  PkgConfig::UTF8PROC)
