# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(scheduler pvslice_control)
pvslice_embed_bpf(pvslice_scheduler scheduler ${PROJECT_SOURCE_DIR}/host-kvm/scx/scheduler.bpf.c)
