# SPDX-License-Identifier: GPL-2.0-or-later
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
# Debian 12 has libutf8proc.so.2, and Debian 13 has libutf8proc.so.3.
find_library(UTF8PROC_ARCHIVE libutf8proc.a HINTS ${UTF8PROC_LIBRARY_DIRS} REQUIRED)
set_target_properties(PkgConfig::UTF8PROC PROPERTIES INTERFACE_LINK_LIBRARIES ${UTF8PROC_ARCHIVE})
pvslice_library(base absl::status absl::statusor absl::strings absl::str_format
  absl::time absl::cleanup nlohmann_json::nlohmann_json Threads::Threads
  PkgConfig::UTF8PROC)
