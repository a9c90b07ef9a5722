// SPDX-License-Identifier: MIT
// Finds or registers the calling thread's rseq area.
#include "pvslice/slice.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Linux's numbers, which the headers of older systems lack.
enum {
  kAtRseqFeatureSize = 27,
  kPrSliceExtension = 79,
  kPrSliceExtensionSet = 2,
  kSysRseqSliceYield = 471,
  kRseqUnregister = 1,
  kRseqSignature = 0x53053053,
  kControlOffset = 28,
  kLegacySize = 32,
};

// glibc 2.35 and later register an area for every thread.
extern const ptrdiff_t libc_rseq_offset __asm__("__rseq_offset")
    __attribute__((weak));
extern const unsigned libc_rseq_size __asm__("__rseq_size")
    __attribute__((weak));

__thread struct pvslice_thread pvslice_self;
static __thread _Alignas(64) char own_area[64];
// Takes the requests of a thread that has no extensions.
static __thread struct pvslice_control unheard;
static __thread int answer;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool have_key;

// The kernel writes to the area until it is told not to.
static void unregister(void* area) {
  pvslice_self.control = &unheard;
  answer = ENOTSUP;
  syscall(SYS_rseq, area, sizeof(own_area), kRseqUnregister, kRseqSignature);
}

static void make_key(void) {
  have_key = pthread_key_create(&exit_key, unregister) == 0;
}

static int enable(char* area) {
  if (prctl(kPrSliceExtension, kPrSliceExtensionSet, 1, 0, 0) != 0)
    return ENOTSUP;
  pvslice_self.control = (struct pvslice_control*)(area + kControlOffset);
  return 0;
}

static int attach(void) {
  if (getauxval(kAtRseqFeatureSize) <= kLegacySize) return ENOTSUP;
  if (&libc_rseq_size != NULL && libc_rseq_size > kLegacySize)
    return enable((char*)__builtin_thread_pointer() + libc_rseq_offset);

  if (syscall(SYS_rseq, own_area, sizeof(own_area), 0, kRseqSignature) != 0)
    return errno == EINVAL ? EBUSY : ENOTSUP;
  pthread_once(&key_once, make_key);
  if (have_key && pthread_setspecific(exit_key, own_area) == 0 &&
      enable(own_area) == 0)
    return 0;
  unregister(own_area);
  return ENOTSUP;
}

int pvslice_thread_init(void) {
  if (pvslice_self.control == NULL) {
    const int saved = errno;
    pvslice_self.control = &unheard;
    answer = attach();
    errno = saved;
  }
  return answer;
}

void pvslice_yield(void) {
  const int saved = errno;
  syscall(kSysRseqSliceYield);
  errno = saved;
}
