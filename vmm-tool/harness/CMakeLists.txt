# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(harness pvslice_base pvslice_stats pvslice_protocol)
