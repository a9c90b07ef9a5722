// SPDX-License-Identifier: GPL-2.0-or-later
// A CD that boots Linux, for an emulator that cannot load a kernel by itself.
#ifndef PVSLICE_LAB_BOOT_CD_H_
#define PVSLICE_LAB_BOOT_CD_H_

#include <string>

#include "absl/status/status.h"
#include "base/file.h"

namespace pvslice {

struct BootCd {
  Path loader;  // The folder of isolinux.bin and ldlinux.c32.
  Path kernel;
  Path initrd;
  std::string command_line;
};

absl::Status WriteBootCd(const BootCd& cd, const Path& image);

}  // namespace pvslice

#endif  // PVSLICE_LAB_BOOT_CD_H_
