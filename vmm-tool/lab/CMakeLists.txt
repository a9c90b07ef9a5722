# SPDX-License-Identifier: GPL-2.0-or-later
find_package(LibArchive REQUIRED)
pvslice_library(lab pvslice_base pvslice_build pvslice_vm LibArchive::LibArchive)
