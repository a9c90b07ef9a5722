# SPDX-License-Identifier: GPL-2.0-or-later
pkg_check_modules(TRACEFS REQUIRED IMPORTED_TARGET libtracefs libtraceevent)
pvslice_library(tracing pvslice_results pvslice_protocol pvslice_control PkgConfig::TRACEFS)
