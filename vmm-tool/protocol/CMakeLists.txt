# SPDX-License-Identifier: GPL-2.0-or-later
pvslice_library(protocol pvslice_base)
