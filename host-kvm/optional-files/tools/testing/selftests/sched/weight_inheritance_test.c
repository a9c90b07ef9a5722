// SPDX-License-Identifier: GPL-2.0-only
/*
 * A nice +10 thread holds a PI futex and shares a CPU with a nice 0 hog.  It
 * should get a tenth of the CPU, except that it gets half while a nice 0 thread
 * waits for the futex.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"

#define SETTLE_US	50000
#define MEASURE_US	400000
#define TOLERANCE	4	/* percentage points */

static pthread_mutex_t lock;
static pthread_t holder, hog;
static atomic_bool held, release;

static void spin_until(atomic_bool *flag)
{
	while (!flag || !*flag)
		asm volatile(".rept 64; nop; .endr");
}

static void *run_holder(void *unused)
{
	if (setpriority(PRIO_PROCESS, gettid(), 10))
		ksft_exit_fail_perror("setpriority");
	pthread_mutex_lock(&lock);
	held = true;
	spin_until(&release);
	pthread_mutex_unlock(&lock);
	spin_until(NULL);
	return NULL;
}

static void *run_hog(void *unused)
{
	spin_until(NULL);
	return NULL;
}

static void *run_waiter(void *policy)
{
	struct sched_param param = {};

	pthread_setschedparam(pthread_self(), (long)policy, &param);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static double cpu_seconds(pthread_t thread)
{
	struct timespec used;
	clockid_t clock;

	pthread_getcpuclockid(thread, &clock);
	clock_gettime(clock, &used);
	return used.tv_sec + used.tv_nsec / 1e9;
}

static void expect_share(double percent, const char *when)
{
	double mine, theirs, share;

	usleep(SETTLE_US);
	mine = -cpu_seconds(holder);
	theirs = -cpu_seconds(hog);
	usleep(MEASURE_US);
	mine += cpu_seconds(holder);
	theirs += cpu_seconds(hog);

	share = 100 * mine / (mine + theirs);
	ksft_test_result(share > percent - TOLERANCE && share < percent + TOLERANCE,
			 "%s: %.1f%%, wanted %.0f%%\n", when, share, percent);
}

int main(void)
{
	pthread_mutexattr_t attr;
	pthread_t light, heavy;
	cpu_set_t one;

	ksft_print_header();
	ksft_set_plan(4);

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || setpriority(PRIO_PROCESS, 0, 0))
		ksft_exit_skip("cannot run at nice 0 on one CPU\n");

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attr);

	pthread_create(&holder, NULL, run_holder, NULL);
	while (!held)
		usleep(1000);
	pthread_create(&hog, NULL, run_hog, NULL);
	expect_share(10, "with no waiter");

	/* It is first in line, but must neither lend nor hide the next one. */
	pthread_create(&light, NULL, run_waiter, (void *)SCHED_IDLE);
	expect_share(10, "with a SCHED_IDLE waiter");

	pthread_create(&heavy, NULL, run_waiter, (void *)SCHED_OTHER);
	expect_share(50, "with a nice 0 waiter");

	release = true;
	pthread_join(heavy, NULL);
	expect_share(10, "after unlocking");

	ksft_finished();
}
