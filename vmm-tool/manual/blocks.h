// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of a page that a program writes, between two marker comments.
#ifndef PVSLICE_MANUAL_BLOCKS_H_
#define PVSLICE_MANUAL_BLOCKS_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace pvslice {

// From a name to its text.
using NamedTexts = std::map<std::string, std::string>;

// Replaces what stands between each line `<!-- generated: NAME -->` and the
// next
// `<!-- end -->` with the block NAME, which it takes out of `blocks`.
absl::StatusOr<std::string> FillBlocks(const std::string& page,
                                       NamedTexts* blocks);

}  // namespace pvslice

#endif  // PVSLICE_MANUAL_BLOCKS_H_
