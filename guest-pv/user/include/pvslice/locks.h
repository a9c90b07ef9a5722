// SPDX-License-Identifier: MIT
// slice.h for C++. The locks work with std::lock_guard and its kin.
#ifndef PVSLICE_LOCKS_H_
#define PVSLICE_LOCKS_H_

#include "pvslice/slice.h"

namespace pvslice {

// A critical section that lasts until the end of the scope.
class Section {
 public:
  Section() { pvslice_enter(); }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section() { pvslice_leave(); }
};

class SpinLock {
 public:
  constexpr SpinLock() = default;
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;

  void lock() { pvslice_spin_lock(&lock_); }
  bool try_lock() { return pvslice_spin_trylock(&lock_); }
  void unlock() { pvslice_spin_unlock(&lock_); }

 private:
  pvslice_spinlock lock_ = {};
};

class AdaptiveMutex {
 public:
  constexpr AdaptiveMutex() = default;
  AdaptiveMutex(const AdaptiveMutex&) = delete;
  AdaptiveMutex& operator=(const AdaptiveMutex&) = delete;

  void lock() { pvslice_mutex_lock(&mutex_); }
  bool try_lock() { return pvslice_mutex_trylock(&mutex_); }
  void unlock() { pvslice_mutex_unlock(&mutex_); }

 private:
  pvslice_mutex mutex_ = {};
};

}  // namespace pvslice

#endif  // PVSLICE_LOCKS_H_
