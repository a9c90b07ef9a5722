// SPDX-License-Identifier: GPL-2.0-or-later
// A queue as a series for a mailing list, whose patches hold the overlay too.
#ifndef PVSLICE_BUILD_QUEUE_MAIL_H_
#define PVSLICE_BUILD_QUEUE_MAIL_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "build/queue.h"

namespace pvslice {

struct Posting {
  struct Patch {
    Path file;
    std::string text;                     // Without its "Overlay: PATH" lines.
    std::map<std::string, Path> overlay;  // The files that those name.
  };

  std::string subject;  // The cover letter's, without a [PATCH] prefix.
  std::string prose;
  std::vector<Patch> patches;
};

// Exit code 2 unless the queue has a cover letter, and its patches name each
// overlay file once and nothing else.
absl::StatusOr<Posting> ReadPosting(const Queue& queue);

// Exit code 2 unless `folder` is new or empty.
absl::Status CheckMailFolder(const Path& folder);

// Fills `folder` with the numbered patches and 0000-cover-letter, which
// "*.patch" does not match. `upstream` has the unpatched version of at least
// the files that they change. `prefix` is "PATCH", or more.
absl::Status WritePosting(const Posting& posting, const Path& upstream,
                          const std::string& prefix, const Path& folder);

}  // namespace pvslice

#endif  // PVSLICE_BUILD_QUEUE_MAIL_H_
