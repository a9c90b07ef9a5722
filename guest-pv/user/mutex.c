// SPDX-License-Identifier: MIT
// The adaptive mutex: a futex, with a spell of spinning before each sleep.
#include <errno.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pvslice/slice.h"

enum { kFree, kHeld, kAwaited };
enum { kFewestSpins = 16, kMostSpins = 512 };

static void futex(struct pvslice_mutex* mutex, int operation, uint32_t value) {
  const int saved = errno;
  syscall(SYS_futex, &mutex->word, operation, value, NULL, NULL, 0);
  errno = saved;
}

bool pvslice_mutex_trylock(struct pvslice_mutex* mutex) {
  uint32_t expected = kFree;
  pvslice_enter();
  if (__atomic_compare_exchange_n(&mutex->word, &expected, kHeld, false,
                                  __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return true;
  pvslice_leave();
  return false;
}

// Patience doubles when spinning gets the lock, and halves when it does not.
static bool spin(struct pvslice_mutex* mutex) {
  const uint32_t spins =
      kFewestSpins + __atomic_load_n(&mutex->patience, __ATOMIC_RELAXED);
  bool locked = false;
  for (uint32_t i = 0; i < spins && !locked; ++i) {
    pvslice_pause();
    locked = __atomic_load_n(&mutex->word, __ATOMIC_RELAXED) == kFree &&
             pvslice_mutex_trylock(mutex);
  }
  const uint32_t next = locked ? spins * 2 : spins / 2;
  if (next >= kFewestSpins && next <= kMostSpins)
    __atomic_store_n(&mutex->patience, next - kFewestSpins, __ATOMIC_RELAXED);
  return locked;
}

void pvslice_mutex_lock(struct pvslice_mutex* mutex) {
  if (pvslice_mutex_trylock(mutex) || spin(mutex)) return;
  while (true) {
    pvslice_enter();
    if (__atomic_exchange_n(&mutex->word, kAwaited, __ATOMIC_ACQUIRE) == kFree)
      return;
    pvslice_leave();
    futex(mutex, FUTEX_WAIT_PRIVATE, kAwaited);
  }
}

void pvslice_mutex_unlock(struct pvslice_mutex* mutex) {
  // The section covers the wake-up, or giving the CPU back would strand it.
  if (__atomic_exchange_n(&mutex->word, kFree, __ATOMIC_RELEASE) == kAwaited)
    futex(mutex, FUTEX_WAKE_PRIVATE, 1);
  pvslice_leave();
}
