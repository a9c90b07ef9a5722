// SPDX-License-Identifier: GPL-2.0-only
/*
 * Concurrency ids follow the number of threads down: after a burst with a
 * thread on every CPU, the one with the highest id is left with a low one.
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
/* The survivor, and the main thread. */
#define NR_LEFT		2
/* Of mm_cid in struct rseq, which an older libc does not declare. */
#define MM_CID_OFFSET	24
#define PATIENCE_MS	3000

static atomic_int arrived, recorded;
static int first_ids[NR_THREADS];
static int last_id;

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

	/* The scan needs a tick, and a new id needs a context switch. */
	for (deadline = now_ms() + PATIENCE_MS; now_ms() < deadline;) {
		last_id = mm_cid();
		if (last_id < NR_LEFT)
			break;
		for (until = now_ms() + 10; now_ms() < until;)
			;
		usleep(1000);
	}
	return id;
}

int main(void)
{
	pthread_t threads[NR_THREADS];
	cpu_set_t allowed, one;
	pthread_attr_t attr;
	int i, cpu = 0;
	int *highest = NULL;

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
		if (pthread_create(&threads[i], &attr, run_thread, &first_ids[i]))
			ksft_exit_fail_msg("cannot start a thread\n");
	}
	for (i = 0; i < NR_THREADS; i++) {
		void *survivor;

		pthread_join(threads[i], &survivor);
		if (survivor)
			highest = survivor;
	}

	ksft_test_result(*highest >= NR_THREADS - 1, "ids spread up to %d\n", *highest);
	ksft_test_result(last_id < NR_LEFT, "the survivor's id falls to %d\n", last_id);
	ksft_finished();
}
