# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(control pvslice_bpf pvslice_toml pvslice_host pvslice_results)
