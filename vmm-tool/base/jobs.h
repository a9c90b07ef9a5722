// SPDX-License-Identifier: GPL-2.0-or-later
// How much of this machine a build or a batch of runs may take.
#ifndef PVSLICE_BASE_JOBS_H_
#define PVSLICE_BASE_JOBS_H_

namespace pvslice {

// PVSLICE_JOBS, or else one for each CPU that we may use. A value that is no
// positive number is ignored, with a warning.
int ParallelJobs();

}  // namespace pvslice

#endif  // PVSLICE_BASE_JOBS_H_
