# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(host pvslice_bpf)
