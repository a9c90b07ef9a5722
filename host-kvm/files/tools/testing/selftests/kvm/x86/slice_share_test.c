// SPDX-License-Identifier: GPL-2.0-only
/*
 * The order of VMs leaves each its share.  Needs every switch on, three otherwise
 * idle CPUs, root, and cgroup v2.
 */
#include "slice_party.h"

#define MAX_PARTIES	3
#define NAP_US		100

/* The percentage of @cpus CPUs that is counted on @clock. */
static double percent_on(clockid_t clock, int cpus)
{
	s64 start, ran;

	usleep(SETTLE_US);
	start = clock_ns(CLOCK_MONOTONIC);
	ran = -clock_ns(clock);
	usleep(MEASURE_US);
	ran += clock_ns(clock);
	return 100.0 * ran / cpus / (clock_ns(CLOCK_MONOTONIC) - start);
}

static double percent_of(pid_t process, int cpus)
{
	clockid_t clock;

	clock_getcpuclockid(process, &clock);
	return percent_on(clock, cpus);
}

static void turn_off(pid_t process)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%d", process);
	write_file(folder, "sched_slice", "0");
}

/* What the first party gets of its CPUs, with the rule or without it. */
static double first_gets(const struct party *parties, bool ruled)
{
	pid_t started[MAX_PARTIES];
	double got;
	int n;

	for (n = 0; n < MAX_PARTIES && parties[n].cpus; n++) {
		started[n] = start_party(n, parties[n]);
		if (!ruled)
			turn_off(started[n]);
	}
	got = percent_of(started[0], strlen(parties[0].cpus));
	end_parties(started, n);
	return got;
}

#define PARTIES(...)	((struct party[MAX_PARTIES]) { __VA_ARGS__ })

static void expect_stock_share(const struct party *parties)
{
	double ruled = first_gets(parties, true), stock = first_gets(parties, false);

	TEST_ASSERT(ruled > stock - 2 && ruled < stock + 2,
		    "It got %.1f%% of its CPUs, and %.1f%% without the rule", ruled, stock);
}

static void test_weights_hold(void)
{
	expect_stock_share(PARTIES({ "12", .weight = 30 }, { "12" }, { "12", .weight = 300 }));
}

static void test_nested_weights_hold(void)
{
	expect_stock_share(PARTIES({ "12", .host = true }, { "12", .nested = true },
				   { "12", .weight = 1000, .nested = true }));
}

/* Its heavy sibling, on another CPU, has most of the weight of the cgroup that they share. */
static void test_nested_weights_hold_across_cpus(void)
{
	expect_stock_share(PARTIES({ "1", .idle = 2, .weight = 30, .nested = true },
				   { "2", .nested = true }, { "1", .host = true }));
}

/* The wide VM has always had more CPU time than the narrow one. */
static void test_overlapping_vms_keep_their_shares(void)
{
	expect_stock_share(PARTIES({ "1" }, { "12" }));
}

/* It would not get back on another CPU what it lost on this one. */
static void test_idle_vcpus_take_nothing_from_a_narrow_vm(void)
{
	double left = first_gets(PARTIES({ "1" }, { "1", .idle = 1, .nap_us = NAP_US }), true);

	TEST_ASSERT(left >= 49, "The neighbour got %.1f%% where its share is 50%%", left);
}

/* @vm gets no more if it sleeps now and then than it gets without the rule if it does not. */
static void expect_nothing_lent(struct party vm, struct party other)
{
	double entitled = first_gets(PARTIES(vm, other), false), got;

	vm.nap_us = NAP_US;
	got = first_gets(PARTIES(vm, other), true);
	TEST_ASSERT(got < entitled + 2, "It got %.1f%% where its share is %.1f%%", got, entitled);
}

static void test_idle_vcpus_take_nothing_from_the_host(void)
{
	expect_nothing_lent((struct party){ "1", .idle = 1 }, (struct party){ "12", .host = true });
}

/* The neighbour has all of the CPU that the idle vCPU leaves. */
static void test_idle_vcpus_lend_their_share_within_bounds(void)
{
	double got = first_gets(PARTIES({ "1", .idle = 1, .nap_us = NAP_US }, { "12" }), true);

	TEST_ASSERT(got > 60 && got < 82, "The working vCPU got %.1f%% of its CPU", got);
}

static void test_vcpu_that_never_sleeps_is_lent_nothing(void)
{
	expect_stock_share(PARTIES({ "1", .idle = 1 }, { "12" }));
}

static void test_vcpus_that_never_run_lend_nothing(void)
{
	expect_nothing_lent((struct party){ "1", .unused = 3 }, (struct party){ "12" });
}

static void *work_a_sixth_of_the_time(void *unused)
{
	while (!READ_ONCE(stop)) {
		s64 end = clock_ns(CLOCK_MONOTONIC) + 400000;

		while (clock_ns(CLOCK_MONOTONIC) < end)
			guest_work(1000);
		usleep(2000);
	}
	return NULL;
}

/* What a VM's busy thread gets of the second CPU, while light ones use the first and third. */
static double busy_thread_gets(struct party other, bool nested)
{
	pid_t neighbour = start_party(0, other);
	struct slice_vm t;
	clockid_t clock;
	double got;

	join_party(1, 0, nested);
	slice_vm_create(&t, 3, guest_works_in_steps, false);
	for (int i = 0; i < 3; i++) {
		run_vcpu(t.vcpus[i]);
		start_on(&t, i, i == 1 ? run_hog : work_a_sixth_of_the_time, NULL);
	}
	pthread_getcpuclockid(t.threads[1], &clock);
	got = percent_on(clock, 1);
	finish(&t);
	end_parties(&neighbour, 1);
	return got;
}

static void test_light_threads_leave_a_busy_one_its_weight(void)
{
	double got = busy_thread_gets((struct party){ "012" }, false);

	TEST_ASSERT(got > 48, "The busy thread got %.1f%% where its share is 50%%", got);
	got = busy_thread_gets((struct party){ "1" }, false);
	TEST_ASSERT(got < 52, "The busy thread got %.1f%% beside a narrow equal", got);
}

/* The VM is alone in a cgroup that has the same weight as its neighbour. */
static void test_busy_thread_gets_no_more_than_its_parent_cgroup(void)
{
	double got = busy_thread_gets((struct party){ "1", .host = true }, true);

	TEST_ASSERT(got < 52, "The busy thread got %.1f%% where its share is 50%%", got);
}

/* Each child has used nothing yet, and leaves without giving its lead back. */
static void fork_without_end(void)
{
	for (int i = 0; i < 2 && fork(); i++)
		;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		if (!fork()) {
			guest_work(50000);
			_exit(0);
		}
		wait(NULL);
	}
}

static void test_short_lived_tasks_starve_no_vcpu(void)
{
	pid_t vm = start_party(0, (struct party){ "1" }), forker = fork_on(1, fork_without_end);
	double stock, ruled = percent_of(vm, 1);

	turn_off(vm);
	stock = percent_of(vm, 1);
	end_process(forker);
	end_parties(&vm, 1);
	/* It is due a quarter, and without the rule may also get what the others forfeit. */
	TEST_ASSERT(ruled > min(stock, 25.0) - 2,
		    "The vCPU got %.1f%%, and %.1f%% without the rule", ruled, stock);
}

static const struct slice_case cases[] = {
	{ "weights_hold", test_weights_hold },
	{ "nested_weights_hold", test_nested_weights_hold },
	{ "nested_weights_hold_across_cpus", test_nested_weights_hold_across_cpus },
	{ "overlapping_vms_keep_their_shares", test_overlapping_vms_keep_their_shares },
	{ "idle_vcpus_take_nothing_from_a_narrow_vm",
	  test_idle_vcpus_take_nothing_from_a_narrow_vm },
	{ "idle_vcpus_take_nothing_from_the_host", test_idle_vcpus_take_nothing_from_the_host },
	{ "idle_vcpus_lend_their_share_within_bounds",
	  test_idle_vcpus_lend_their_share_within_bounds },
	{ "vcpu_that_never_sleeps_is_lent_nothing", test_vcpu_that_never_sleeps_is_lent_nothing },
	{ "vcpus_that_never_run_lend_nothing", test_vcpus_that_never_run_lend_nothing },
	{ "light_threads_leave_a_busy_one_its_weight",
	  test_light_threads_leave_a_busy_one_its_weight },
	{ "busy_thread_gets_no_more_than_its_parent_cgroup",
	  test_busy_thread_gets_no_more_than_its_parent_cgroup },
	{ "short_lived_tasks_starve_no_vcpu", test_short_lived_tasks_starve_no_vcpu },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
