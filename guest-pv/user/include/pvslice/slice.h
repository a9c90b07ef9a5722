// SPDX-License-Identifier: MIT
// Asks the guest's kernel, and through it the host, not to preempt a thread
// inside a short critical section. Where the kernel cannot, nothing is asked.
#ifndef PVSLICE_SLICE_H_
#define PVSLICE_SLICE_H_

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The slice_ctrl field of the thread's rseq area.
struct pvslice_control {
  uint8_t request;
  uint8_t granted;
};

struct pvslice_thread {
  volatile struct pvslice_control* control;  // Null until the first use.
  unsigned depth;
};
extern __thread struct pvslice_thread pvslice_self
    __attribute__((tls_model("initial-exec")));

// Turns extensions on for the calling thread. The first section does that too,
// so call this to keep the system calls out of it, or to learn the answer:
//   0        they are on;
//   ENOTSUP  the kernel lacks rseq slice extension, or has it turned off;
//   EBUSY    an rseq area of the old size is registered. If it is glibc's, run
//            with GLIBC_TUNABLES=glibc.pthread.rseq=0.
int pvslice_thread_init(void);

// The slow half of pvslice_leave().
void pvslice_yield(void);

// Sections nest. Neither call enters the kernel unless an extension was
// granted.
static inline void pvslice_enter(void) {
  if (__builtin_expect(!pvslice_self.control, 0)) pvslice_thread_init();
  ++pvslice_self.depth;
  pvslice_self.control->request = 1;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void pvslice_leave(void) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (--pvslice_self.depth != 0) return;
  // In this order: no grant is made once the request is gone.
  pvslice_self.control->request = 0;
  if (__builtin_expect(pvslice_self.control->granted, 0)) pvslice_yield();
}

static inline void pvslice_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#endif
}

// Both locks are for the threads of one process, and start as {0}. They ask for
// an extension while they are held, and never while they wait.
struct pvslice_spinlock {
  uint32_t word;
};

static inline bool pvslice_spin_trylock(struct pvslice_spinlock* lock) {
  // Asking first leaves no moment in which the lock is held unprotected.
  pvslice_enter();
  if (__atomic_exchange_n(&lock->word, 1, __ATOMIC_ACQUIRE) == 0) return true;
  pvslice_leave();
  return false;
}

static inline void pvslice_spin_lock(struct pvslice_spinlock* lock) {
  while (!pvslice_spin_trylock(lock)) {
    while (__atomic_load_n(&lock->word, __ATOMIC_RELAXED) != 0) pvslice_pause();
  }
}

static inline void pvslice_spin_unlock(struct pvslice_spinlock* lock) {
  __atomic_store_n(&lock->word, 0, __ATOMIC_RELEASE);
  pvslice_leave();
}

// Spins for about as long as spinning has lately paid off, and then sleeps.
struct pvslice_mutex {
  uint32_t word;
  uint32_t patience;
};

bool pvslice_mutex_trylock(struct pvslice_mutex* mutex);
void pvslice_mutex_lock(struct pvslice_mutex* mutex);
void pvslice_mutex_unlock(struct pvslice_mutex* mutex);

#ifdef __cplusplus
}
#endif

#endif  // PVSLICE_SLICE_H_
