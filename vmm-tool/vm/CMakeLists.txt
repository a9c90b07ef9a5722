# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(vm pvslice_base pvslice_protocol pvslice_libvirt pvslice_build)
