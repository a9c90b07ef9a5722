// SPDX-License-Identifier: GPL-2.0-only
/*
 * Guests that halt only briefly: polling beside a busy neighbour, its bounds, and such
 * guests beside each other.  Needs every switch on, two otherwise idle CPUs of a real
 * server's speed, root, and cgroup v2.
 */
#include "slice_party.h"
#include "slice_wake.h"

#define HALTS		1000

/* More than a hundred turns on two CPUs, and half of one. */
#define SERVING_NS	200000000
#define STALL_NS	700000

struct polls {
	u64 caught;
	u64 wasted_ns;
};

/* Interrupts a halting guest @gap_ns after each answer. */
static struct polls polls_beside_a_neighbour(s64 gap_ns)
{
	pid_t neighbour = start_party(0, (struct party){ "1" });
	cpu_set_t first = nth_cpu(0);
	struct polls polls;
	struct slice_vm t;

	start_guest(&t, guest_halts, run_vcpu);
	write_guest_global(t.vm, answer_work, 0);
	sched_setaffinity(0, sizeof(first), &first);
	usleep(SETTLE_US);
	for (int i = 0; i < HALTS; i++) {
		time_answer(&t, interrupt, addr_gva2hva(t.vm, (unsigned long)&answers));
		for (s64 end = now_ns() + gap_ns; now_ns() < end;)
			guest_work(100);
	}
	polls.caught = vcpu_get_stat(t.vcpus[0], halt_successful_poll);
	polls.wasted_ns = vcpu_get_stat(t.vcpus[0], halt_poll_fail_ns);
	finish_guest(&t);
	end_parties(&neighbour, 1);
	return polls;
}

static void test_brief_halt_keeps_the_cpu(void)
{
	int caught = polls_beside_a_neighbour(5000).caught;

	TEST_ASSERT(caught > HALTS / 2, "Polling ended %d halts of %d", caught, HALTS);
}

/* A guest that had the CPU to itself would poll through these. */
static void test_longer_halt_gives_way_at_once(void)
{
	struct polls polls = polls_beside_a_neighbour(60000);

	TEST_ASSERT(polls.caught < HALTS / 10, "It polled through its halts");
	TEST_ASSERT(polls.wasted_ns < HALTS * 3000, "It polled in vain for %llu ns",
		    (unsigned long long)polls.wasted_ns);
}

/*
 * Three VMs that never run for long fill a CPU.  If they kept to their order, the last
 * would be stalled for most of a turn, in about every third turn.
 */
static void test_servers_alternate_at_each_request(void)
{
	struct party server = { "1", .nap_us = 20, .steps = 500 };
	pid_t neighbours[] = { start_party(0, server), start_party(1, server) };
	cpu_set_t first = nth_cpu(0);
	struct slice_vm t;
	int stalls = 0;
	u64 *count;

	join_party(2, 0, false);
	answer_work = server.steps;
	start_guest(&t, guest_halts, run_vcpu);
	count = addr_gva2hva(t.vm, (unsigned long)&answers);
	sched_setaffinity(0, sizeof(first), &first);
	prctl(PR_SET_TIMERSLACK, 1);
	for (s64 begin = now_ns() + SETTLE_US * 1000LL; now_ns() < begin + SERVING_NS;) {
		stalls += time_answer(&t, interrupt, count) > STALL_NS && now_ns() > begin;
		usleep(40);
	}
	TEST_ASSERT(stalls < 10, "%d answers were stalled", stalls);
	finish_guest(&t);
	end_parties(neighbours, 2);
}

static const struct slice_case cases[] = {
	{ "brief_halt_keeps_the_cpu", test_brief_halt_keeps_the_cpu },
	{ "longer_halt_gives_way_at_once", test_longer_halt_gives_way_at_once },
	{ "servers_alternate_at_each_request", test_servers_alternate_at_each_request },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
