// SPDX-License-Identifier: GPL-2.0-only
/*
 * Concurrency ids follow the number of threads down: after a burst with a
 * thread on each CPU, all exit but the one with the highest id, which gets 0.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/rseq.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"

#define NR_THREADS	4
/* Of mm_cid in struct rseq, which an older libc does not declare. */
#define MM_CID_OFFSET	24
#define PATIENCE_MS	3000

static atomic_int arrived, recorded;
static int first_ids[NR_THREADS];

static int mm_cid(void)
{
	char *rseq = (char *)__builtin_thread_pointer() + __rseq_offset;

	return __atomic_load_n((uint32_t *)(rseq + MM_CID_OFFSET), __ATOMIC_RELAXED);
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Without sleeping, so that all the threads hold an id at once. */
static void rendezvous(atomic_int *count)
{
	for (++*count; *count < NR_THREADS;)
		;
}

static void *run_thread(void *id)
{
	long deadline, until;
	int i;

	rendezvous(&arrived);
	*(int *)id = mm_cid();
	rendezvous(&recorded);

	for (i = 0; i < NR_THREADS; i++) {
		if (first_ids[i] > *(int *)id)
			return NULL;
	}

	ksft_test_result(*(int *)id >= NR_THREADS - 1, "ids spread up to %d\n", *(int *)id);

	/* A scan needs a tick, and a new id needs a context switch. */
	for (deadline = now_ms() + PATIENCE_MS; mm_cid() && now_ms() < deadline;) {
		for (until = now_ms() + 10; now_ms() < until;)
			;
		usleep(1000);
	}
	ksft_test_result(!mm_cid(), "the survivor's id is %d\n", mm_cid());
	ksft_finished();
}

int main(void)
{
	cpu_set_t allowed, one;
	pthread_attr_t attr;
	pthread_t thread;
	int i, cpu = 0;

	ksft_print_header();
	ksft_set_plan(2);

	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (!__rseq_size || CPU_COUNT(&allowed) < NR_THREADS)
		ksft_exit_skip("needs rseq in libc, and %d CPUs\n", NR_THREADS);

	pthread_attr_init(&attr);
	for (i = 0; i < NR_THREADS; i++) {
		while (!CPU_ISSET(cpu, &allowed))
			cpu++;
		CPU_ZERO(&one);
		CPU_SET(cpu++, &one);
		pthread_attr_setaffinity_np(&attr, sizeof(one), &one);
		if (pthread_create(&thread, &attr, run_thread, &first_ids[i]))
			ksft_exit_fail_msg("cannot start a thread\n");
	}
	pthread_exit(NULL);
}
