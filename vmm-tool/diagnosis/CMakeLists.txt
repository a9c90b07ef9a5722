# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(diagnosis pvslice_host pvslice_waits pvslice_control)
