// SPDX-License-Identifier: GPL-2.0-or-later
// Saves a guest that uses slice extension, and restores it.
#ifndef PVSLICE_TESTS_SUPPORT_MIGRATION_H_
#define PVSLICE_TESTS_SUPPORT_MIGRATION_H_

#include "base/file.h"

namespace pvslice {

// The guest is under lock load, and if `live` it runs while it is saved. Once
// restored it must still be granted extensions, and a destination without the
// flag must refuse it.
void ExpectGrantsAfterRestore(const Path& qemu, const Path& scratch,
                              bool live = false);

}  // namespace pvslice

#endif  // PVSLICE_TESTS_SUPPORT_MIGRATION_H_
