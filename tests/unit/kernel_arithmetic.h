// SPDX-License-Identifier: GPL-2.0-or-later
// The pure functions of the patched kernel and of the sched_ext scheduler.
#ifndef PVSLICE_TESTS_UNIT_KERNEL_ARITHMETIC_H_
#define PVSLICE_TESTS_UNIT_KERNEL_ARITHMETIC_H_

#include <rapidcheck.h>

#include <cstdint>

namespace pvslice {

// What the kernel provides, under its names.
using s32 = int32_t;
using s64 = int64_t;
using u32 = uint32_t;
using u64 = uint64_t;
inline u64 div64_u64(u64 dividend, u64 divisor) { return dividend / divisor; }

#include "../../host-kvm/files/kernel/sched/slice_rule.h"
#include "../../host-kvm/scx/share.h"

template <typename T>
T Any(T from, T below) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(from, below));
}

}  // namespace pvslice

#endif  // PVSLICE_TESTS_UNIT_KERNEL_ARITHMETIC_H_
