# SPDX-License-Identifier: GPL-2.0-or-later
find_package(tomlplusplus REQUIRED)
pvslice_library(toml pvslice_base tomlplusplus::tomlplusplus)
