# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(waits pvslice_bpf pvslice_host)
pvslice_embed_bpf(pvslice_waits waits waits.bpf.c)
