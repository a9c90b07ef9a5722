# SPDX-License-Identifier: GPL-2.0-or-later
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pvslice_library(monitoring pvslice_diagnosis PkgConfig::MICROHTTPD)
