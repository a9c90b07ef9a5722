// SPDX-License-Identifier: GPL-2.0-only
/*
 * A VM's vCPUs take their turns together.  Needs every switch on, PAUSE exits,
 * three otherwise idle CPUs, root, and cgroup v2.
 */
#include "slice_party.h"

static u64 arrivals[4];

static void guest_meets(int id, int nr_vcpus, bool pauses)
{
	GUEST_SYNC(0);
	for (u64 round = 1; !READ_ONCE(stop); round++) {
		guest_work(10000);
		WRITE_ONCE(arrivals[id], round);
		for (int other = 0; other < nr_vcpus; other++) {
			while (READ_ONCE(arrivals[other]) < round && !READ_ONCE(stop)) {
				if (pauses)
					asm volatile("pause");
				else
					work_steps(1);
			}
		}
	}
	GUEST_DONE();
}

/* The @busy vCPUs have the last CPUs of the three, one each. */
static void start_meeting(struct slice_vm *t, int busy, int idle, bool pauses)
{
	slice_vm_create(t, busy + idle, guest_meets, false);
	for (int i = 0; i < busy + idle; i++) {
		vcpu_args_set(t->vcpus[i], 3, i, busy, pauses);
		run_vcpu(t->vcpus[i]);
	}
	for (int i = 0; i < busy; i++)
		start_on(t, 2 - i, run_vcpu, t->vcpus[i]);
}

/* How often they meet for each second that vCPU 0 runs. */
static double meeting_rate(struct slice_vm *t, int us)
{
	u64 *rounds = addr_gva2hva(t->vm, (unsigned long)arrivals), before = READ_ONCE(*rounds);
	s64 start = cpu_time_ns(t->threads[0]);

	usleep(us);
	return 1e9 * (READ_ONCE(*rounds) - before) / (cpu_time_ns(t->threads[0]) - start);
}

/* They spin without PAUSE, as a program does on Intel, so KVM cannot see them wait. */
static void expect_to_run_together(int busy, struct party neighbour)
{
	double alone, crowded;
	struct slice_vm t;
	pid_t neighbours[2];

	join_party(2, 0, false);
	start_meeting(&t, busy, 3 - busy, false);
	usleep(10000);
	alone = meeting_rate(&t, MEASURE_US / 10);

	/* With two neighbours, the CPUs seldom fall into step by themselves. */
	neighbours[0] = start_party(0, neighbour);
	neighbours[1] = start_party(1, (struct party){ "210", .weight = 70 });
	usleep(SETTLE_US);
	crowded = meeting_rate(&t, MEASURE_US);

	/* With co-start it is about 95%, and without it under a third. */
	TEST_ASSERT(crowded > alone * 0.6, "They met at %.0f%% of the fair rate",
		    100 * crowded / alone);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], co_started_runs) +
		    vcpu_get_stat(t.vcpus[1], co_started_runs), "No co-start was counted");
	finish(&t);
	end_parties(neighbours, 2);
}

static void test_waiting_vcpus_run_together(void)
{
	expect_to_run_together(3, (struct party){ "012" });
}

static void test_light_vm_runs_together(void)
{
	expect_to_run_together(3, (struct party){ "012", .weight = 400 });
}

/* Its use stays below the others', so only its lead ends its turns. */
static void test_partly_idle_vm_runs_together(void)
{
	expect_to_run_together(2, (struct party){ "012" });
}

static void test_vcpus_run_together_beside_the_hosts_work(void)
{
	expect_to_run_together(3, (struct party){ "012", .host = true });
}

/* vCPU 1 has a third of its CPU and vCPU 0 half, so vCPU 1 is often at its limit. */
static void test_waiter_keeps_its_slice_for_the_next_turn(void)
{
	pid_t hogs[] = { fork_on(2, burn), fork_on(1, burn), fork_on(1, burn) };
	struct slice_vm t;

	start_meeting(&t, 2, 0, true);
	AWAIT(vcpu_get_stat(t.vcpus[0], ranked_yields_refused) >= 200 ||
	      vcpu_get_stat(t.vcpus[0], yield_to_fallbacks));
	TEST_ASSERT(!vcpu_get_stat(t.vcpus[0], yield_to_fallbacks), "It forfeited its slice");
	finish(&t);
	for (int i = 0; i < ARRAY_SIZE(hogs); i++)
		end_process(hogs[i]);
}

/* vCPU 2 has a CPU to itself, from which it asks for the other two without end. */
static void test_borrowing_leaves_room_for_common_turns(void)
{
	double alone, crowded;
	struct slice_vm t;
	pid_t neighbour;

	join_party(1, 0, false);
	start_meeting(&t, 3, 0, true);
	usleep(10000);
	alone = meeting_rate(&t, MEASURE_US / 10);
	neighbour = start_party(0, (struct party){ "21", .idle = 1 });
	usleep(SETTLE_US);
	crowded = meeting_rate(&t, 2 * MEASURE_US);

	TEST_ASSERT(crowded > alone / 2, "They met at %.0f%% of the fair rate",
		    100 * crowded / alone);
	finish(&t);
	end_parties(&neighbour, 1);
}

/* Of four vCPUs that meet, starts a pair on the second CPU, and perhaps one on the third. */
static void start_pairs(struct slice_vm *t, int pairs, bool pauses)
{
	slice_vm_create(t, 4, guest_meets, false);
	for (int i = 0; i < 2 * pairs; i++) {
		vcpu_args_set(t->vcpus[i], 3, i, 4, pauses);
		run_vcpu(t->vcpus[i]);
	}
	for (int i = 0; i < 2 * pairs; i++)
		start_on(t, 1 + i / 2, run_vcpu, t->vcpus[i]);
}

/* Computes for a while, and ends with the length of its mean wait, in tenths of a ms. */
static void report_mean_wait(void)
{
	s64 then = clock_ns(CLOCK_MONOTONIC), end = then + MEASURE_US * 1000LL, waited = 0;
	int waits = 0;

	for (s64 now; then < end; then = now) {
		guest_work(5000);
		now = clock_ns(CLOCK_MONOTONIC);
		if (now - then > 500000) {
			waited += now - then;
			waits++;
		}
	}
	_exit(min_t(s64, waited / (waits ?: 1) / 100000, 255));
}

static int neighbours_mean_wait(bool pauses)
{
	struct slice_vm t;
	int status;

	start_pairs(&t, 1, pauses);
	waitpid(fork_on(1, report_mean_wait), &status, 0);
	finish(&t);
	return WEXITSTATUS(status);
}

/* The other pair never comes, so with PAUSE exits these two ask for each other without end. */
static void test_stacked_spinners_keep_to_their_turns(void)
{
	int in_turn = neighbours_mean_wait(false), asking = neighbours_mean_wait(true);

	TEST_ASSERT(in_turn && asking < 1.5 * in_turn,
		    "A neighbour waited for %d00 us at a time, and %d00 us without PAUSE exits",
		    asking, in_turn);
}

/* Upstream's yield_to() forfeits a slice, so it would get no more than its pace. */
static void test_spinners_get_all_of_their_limit(void)
{
	pid_t neighbour = start_party(0, (struct party){ "1212" });
	const char *cgroup = join_party(1, 0, false);
	struct slice_vm t;
	double used;

	start_pairs(&t, 2, true);
	write_file(cgroup, "cpu.max", "14000 20000");
	usleep(SETTLE_US);
	used = -clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	usleep(MEASURE_US);
	used = (used + clock_ns(CLOCK_PROCESS_CPUTIME_ID)) / (0.7 * MEASURE_US * 1000);

	TEST_ASSERT(used > 0.9, "They got %.0f%% of their limit", 100 * used);
	finish(&t);
	end_parties(&neighbour, 1);
}

static s64 longest_wait_ns;

static void *watch_own_waits(void *unused)
{
	for (s64 then = clock_ns(CLOCK_MONOTONIC), now; !READ_ONCE(stop); then = now) {
		guest_work(5000);
		now = clock_ns(CLOCK_MONOTONIC);
		if (now - then > READ_ONCE(longest_wait_ns))
			WRITE_ONCE(longest_wait_ns, now - then);
	}
	return NULL;
}

/* Three threads of a VM that is mostly first in the order share one CPU with a neighbour. */
static void test_stacked_threads_take_turns(void)
{
	pid_t neighbour = start_party(0, (struct party){ "1" });
	struct slice_vm t;

	join_party(1, 300, false);
	slice_vm_create(&t, 3, guest_works_in_steps, false);
	for (int i = 0; i < 3; i++) {
		run_vcpu(t.vcpus[i]);
		start_on(&t, 1, watch_own_waits, NULL);
	}
	usleep(SETTLE_US);
	WRITE_ONCE(longest_wait_ns, 0);
	usleep(MEASURE_US);
	finish(&t);
	end_parties(&neighbour, 1);
	TEST_ASSERT(longest_wait_ns < 25000000, "A thread waited for %lld ns",
		    (long long)longest_wait_ns);
}

static const struct slice_case cases[] = {
	{ "waiting_vcpus_run_together", test_waiting_vcpus_run_together },
	{ "light_vm_runs_together", test_light_vm_runs_together },
	{ "partly_idle_vm_runs_together", test_partly_idle_vm_runs_together },
	{ "vcpus_run_together_beside_the_hosts_work",
	  test_vcpus_run_together_beside_the_hosts_work },
	{ "waiter_keeps_its_slice_for_the_next_turn",
	  test_waiter_keeps_its_slice_for_the_next_turn },
	{ "borrowing_leaves_room_for_common_turns", test_borrowing_leaves_room_for_common_turns },
	{ "stacked_spinners_keep_to_their_turns", test_stacked_spinners_keep_to_their_turns },
	{ "spinners_get_all_of_their_limit", test_spinners_get_all_of_their_limit },
	{ "stacked_threads_take_turns", test_stacked_threads_take_turns },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
