// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wake boost and co-start, and their bounds.  Needs every switch on, PAUSE exits,
 * three otherwise idle CPUs, root, and cgroup v2.
 */
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "slice_wake.h"

#define CGROUP_OURS	CGROUP_ROOT "/wake_boost_test_vm"
#define CGROUP_THEIRS	CGROUP_ROOT "/wake_boost_test_neighbour"

#define MEASURE_US	600000
#define LONG_WORK	400000

static void test_woken_vcpu_runs_at_once(void)
{
	expect_guest_to_answer_at_once(guest_halts, run_vcpu);
}

static void test_interrupted_vcpu_runs_at_once(void)
{
	expect_guest_to_answer_at_once(guest_computes, run_vcpu);
}

/* Each halt asks for the busy sibling that shares the CPU. */
static void test_halting_vcpu_is_not_preempted(void)
{
	struct slice_vm t;
	u64 preemptions;

	slice_vm_create(&t, 2, guest_halts, false);
	vm_install_exception_handler(t.vm, TEST_VECTOR, guest_interrupt);
	vcpu_arch_set_entry_point(t.vcpus[1], guest_computes);
	for (int i = 0; i < 2; i++) {
		run_vcpu(t.vcpus[i]);
		start_on(&t, 1, run_vcpu, t.vcpus[i]);
	}
	for (int round = 0; round < ROUNDS; round++) {
		usleep(3000);
		interrupt(&t);
	}

	preemptions = vcpu_get_stat(t.vcpus[0], preemption_reported) +
		      vcpu_get_stat(t.vcpus[0], preemption_other);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], ranked_yields) >= ROUNDS / 2, "It asked for nobody");
	TEST_ASSERT(preemptions < ROUNDS / 2, "It was preempted %llu times in %d halts",
		    (unsigned long long)preemptions, ROUNDS);
	finish_guest(&t);
}

static int doorbell;

static void ring(struct slice_vm *t)
{
	eventfd_write(doorbell, 1);
}

/* False once the test is over. */
static bool await_ring(void)
{
	eventfd_t rung;

	return !eventfd_read(doorbell, &rung) && !READ_ONCE(stop);
}

static void finish_with_doorbell(struct slice_vm *t)
{
	WRITE_ONCE(stop, true);
	ring(t);
	finish_guest(t);
	close(doorbell);
}

static int answered_on;

static void *run_io_thread(void *unused)
{
	while (await_ring()) {
		WRITE_ONCE(answered_on, sched_getcpu());
		answer();
	}
	return NULL;
}

static void test_io_thread_runs_at_once(void)
{
	struct slice_vm t;

	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	start_on(&t, 1, run_io_thread, NULL);
	expect_answers_within(&t, ring, &answers, AT_ONCE_NS);

	finish_with_doorbell(&t);
}

/* The third CPU has more load, so neither a wake-up nor the balancer would choose it. */
static void test_io_thread_leaves_a_vcpus_cpu(void)
{
	pid_t hogs[] = { fork_on(1, burn), fork_on(2, burn), fork_on(2, burn) };
	cpu_set_t first = nth_cpu(0), shared = nth_cpu(1), both = nth_cpu(2);
	struct slice_vm t;
	int parted = 0;
	pthread_t io;

	CPU_OR(&both, &both, &shared);
	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	io = start_on(&t, 1, run_io_thread, NULL);
	sched_setaffinity(0, sizeof(first), &first);

	for (int round = 0; round < 8; round++) {
		for (int request = 0; request < 6; request++) {
			pthread_setaffinity_np(io, sizeof(both), request ? &both : &shared);
			interrupt(&t);
			ring(&t);
			usleep(3000);
		}
		parted += READ_ONCE(answered_on) == nth_cpu_number(2);
	}
	TEST_ASSERT(parted >= 6, "It left in %d rounds of 8", parted);

	for (int i = 0; i < ARRAY_SIZE(hogs); i++)
		end_process(hogs[i]);
	finish_with_doorbell(&t);
}

/**
 * struct habits - of a VM of two vCPUs, and of its neighbour
 * @napping: how many vCPUs run, all on the neighbour's CPU
 * @work: how many instructions each runs between exits
 * @burst_ns: after this much CPU time it sleeps, at the next exit
 * @nap_us: for how long
 * @wide: the neighbour's cgroup keeps the third CPU busy too
 */
static struct habits {
	int napping;
	int work;
	s64 burst_ns;
	int nap_us;
	bool wide;
} habits;

/* The CPU time of the bursts that have ended, and how long they took. */
static s64 bursts_ran_ns, bursts_took_ns;

static void guest_naps(int work)
{
	while (!READ_ONCE(stop)) {
		for (int i = 0; i < work / 100; i++)
			asm volatile(".rept 100; nop; .endr");
		GUEST_SYNC(0);
	}
	GUEST_DONE();
}

static void *run_when_rung(void *vcpu)
{
	while (await_ring())
		run_vcpu(vcpu);
	return NULL;
}

/* vCPU 1 wakes on an idle CPU, so its boost is still unused when vCPU 0 wakes there. */
static void test_unused_boost_delays_nobody(void)
{
	cpu_set_t first = nth_cpu(0);
	struct slice_vm t;
	int slow = 0;
	u64 *count;

	doorbell = eventfd(0, 0);
	slice_vm_create(&t, 2, guest_halts, false);
	vm_install_exception_handler(t.vm, TEST_VECTOR, guest_interrupt);
	vcpu_arch_set_entry_point(t.vcpus[1], guest_naps);
	vcpu_args_set(t.vcpus[1], 1, 3 * LONG_WORK);
	run_vcpu(t.vcpus[0]);
	start_on(&t, 1, run_vcpu, t.vcpus[0]);
	start_on(&t, 1, run_when_rung, t.vcpus[1]);

	count = addr_gva2hva(t.vm, (unsigned long)&answers);
	sched_setaffinity(0, sizeof(first), &first);
	for (int round = 0; round < ROUNDS; round++) {
		usleep(5000);
		ring(&t);
		usleep(400);
		slow += time_answer(&t, interrupt, count) > AT_ONCE_NS / 2;
	}
	TEST_ASSERT(slow <= ROUNDS / 10, "%d answers of %d were slow", slow, ROUNDS);

	finish_with_doorbell(&t);
}

static void *run_napping(void *vcpu)
{
	s64 began = now_ns(), used = 0, ran;
	struct ucall uc;

	prctl(PR_SET_TIMERSLACK, 1);
	for (vcpu_run(vcpu); get_ucall(vcpu, &uc) == UCALL_SYNC; vcpu_run(vcpu)) {
		if (habits.burst_ns) {
			ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;
			if (ran < habits.burst_ns)
				continue;
			used += ran;
			bursts_ran_ns += ran;
			bursts_took_ns += now_ns() - began;
			began = now_ns() + habits.nap_us * 1000LL;
		}
		usleep(habits.nap_us);
	}
	return NULL;
}

/* Shared with the neighbour on the second CPU, which keeps them up to date. */
static struct suffering {
	long displacements;
	s64 ran_ns;
	double percent;
	s64 longest_wait_ns;
} *suffered;

static void watch_own_waits(void)
{
	for (s64 then = now_ns(), now;; then = now) {
		struct rusage usage;

		getrusage(RUSAGE_SELF, &usage);
		WRITE_ONCE(suffered->displacements, usage.ru_nivcsw);
		guest_work(5000);
		now = now_ns();
		if (now - then > READ_ONCE(suffered->longest_wait_ns))
			WRITE_ONCE(suffered->longest_wait_ns, now - then);
	}
}

static void join(const char *cgroup, pid_t process)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", process);
	write_file(cgroup, "cgroup.procs", text);
}

/* What a neighbour suffers beside a VM.  Each has a cgroup. */
static struct suffering beside(struct habits given)
{
	struct suffering result;
	pid_t neighbours[2];
	struct slice_vm t;
	clockid_t clock;
	s64 start;
	int i;

	habits = given;
	suffered = mmap(NULL, sizeof(*suffered), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	write_file(CGROUP_ROOT, "cgroup.subtree_control", "+cpu");
	TEST_ASSERT(!mkdir(CGROUP_OURS, 0755) || errno == EEXIST, "Cannot make a cgroup");
	TEST_ASSERT(!mkdir(CGROUP_THEIRS, 0755) || errno == EEXIST, "Cannot make a cgroup");
	join(CGROUP_THEIRS, 0);
	for (i = 0; i <= habits.wide; i++)
		neighbours[i] = fork_on(1 + i, i ? burn : watch_own_waits);
	join(CGROUP_OURS, 0);

	slice_vm_create(&t, 2, guest_naps, false);
	for (i = 0; i < 2; i++) {
		vcpu_args_set(t.vcpus[i], 1, habits.work);
		run_vcpu(t.vcpus[i]);
	}
	for (i = 0; i < habits.napping; i++)
		start_on(&t, 1, run_napping, t.vcpus[i]);
	usleep(100000);

	clock_getcpuclockid(neighbours[0], &clock);
	WRITE_ONCE(suffered->longest_wait_ns, 0);
	result = *suffered;
	start = now_ns();
	result.ran_ns = -clock_ns(clock);
	usleep(MEASURE_US);
	result.ran_ns += clock_ns(clock);
	result.percent = 100.0 * result.ran_ns / (now_ns() - start);
	result.displacements = READ_ONCE(suffered->displacements) - result.displacements;
	result.longest_wait_ns = READ_ONCE(suffered->longest_wait_ns);

	for (i = 0; i <= habits.wide; i++)
		end_process(neighbours[i]);
	TEST_ASSERT(!habits.nap_us || vcpu_get_stat(t.vcpus[0], io_thread_boosts),
		    "No boost was counted");
	finish(&t);
	join(CGROUP_ROOT, 0);
	AWAIT(!rmdir(CGROUP_OURS));
	AWAIT(!rmdir(CGROUP_THEIRS));
	munmap(suffered, sizeof(*suffered));
	return result;
}

static void test_waking_gains_nothing_from_a_narrow_neighbour(void)
{
	double left = beside((struct habits){ 1, LONG_WORK, .nap_us = 100 }).percent;

	TEST_ASSERT(left >= 49, "The neighbour got %.1f%% where its share is 50%%", left);
}

/*
 * The neighbour's other thread has the CPU that our idle vCPU leaves.  So the vCPU
 * is behind on the whole host, and would take nine tenths of this CPU.
 */
static void test_idle_vcpus_lend_their_share_within_bounds(void)
{
	struct suffering seen = beside((struct habits){ 1, LONG_WORK, .nap_us = 100,
							.wide = true });

	TEST_ASSERT(seen.percent < 45, "The neighbour kept %.1f%% of the CPU", seen.percent);
	TEST_ASSERT(seen.percent > 30 && seen.longest_wait_ns < 10000000,
		    "It got %.1f%% of the CPU, and waited for up to %lld ns",
		    seen.percent, (long long)seen.longest_wait_ns);
}

static void test_neighbour_is_displaced_only_so_often(void)
{
	struct suffering seen = beside((struct habits){ 2, .nap_us = 100, .wide = true });

	/* The bound is 100 us, but some of the time between goes to interrupts. */
	TEST_ASSERT(seen.displacements && seen.ran_ns / seen.displacements >= 90000,
		    "It was displaced %ld times in %lld ns", seen.displacements,
		    (long long)seen.ran_ns);
}

static void require_share_of_the_host(void)
{
	SKIP_UNLESS(!access("/sys/kernel/debug/sched/cgroup_mode", F_OK),
		    "shares are only compared within a CPU");
}

/* The vCPU neither sleeps nor is interrupted, so only its VM's share speaks for it. */
static void test_backlogged_vcpu_keeps_its_boost(void)
{
	struct habits busy = { 1, 10 * LONG_WORK, .burst_ns = INT64_MAX };
	double left;

	require_share_of_the_host();
	left = beside(busy).percent;
	TEST_ASSERT(left >= 49, "A narrow neighbour got %.1f%% of the CPU", left);

	busy.wide = true;
	left = beside(busy).percent;
	TEST_ASSERT(left < 45, "The neighbour kept %.1f%% of the CPU", left);
	TEST_ASSERT(left > 30, "The neighbour got only %.1f%% of the CPU", left);
}

/* With patience alone, it would have two thirds of the CPU for most of a burst. */
static void test_burst_draws_on_the_reserve(void)
{
	struct habits bursts = {
		1, 10 * LONG_WORK, .burst_ns = 20000000, .nap_us = 60000, .wide = true,
	};
	struct suffering seen;

	require_share_of_the_host();
	seen = beside(bursts);
	TEST_ASSERT(bursts_took_ns < bursts_ran_ns * 130 / 100, "Bursts of %lld ns took %lld ns",
		    (long long)bursts_ran_ns, (long long)bursts_took_ns);
	TEST_ASSERT(seen.longest_wait_ns < 10000000, "The neighbour waited for up to %lld ns",
		    (long long)seen.longest_wait_ns);
}

static u64 arrivals[3];

static void guest_meets(int id, int nr_vcpus)
{
	/* Interrupts are off, so it stays pending: each seems to wait for an answer. */
	x2apic_enable();
	x2apic_write_reg(APIC_SELF_IPI, TEST_VECTOR);

	for (u64 round = 1; !READ_ONCE(stop); round++) {
		guest_work(20000);
		WRITE_ONCE(arrivals[id], round);
		for (int other = 0; other < nr_vcpus; other++) {
			while (READ_ONCE(arrivals[other]) < round && !READ_ONCE(stop))
				asm volatile("pause");
		}
	}
	GUEST_DONE();
}

/* They have the last CPUs of the three, one each. */
static void start_meeting(struct slice_vm *t, int nr_vcpus)
{
	slice_vm_create(t, nr_vcpus, guest_meets, false);
	for (int i = 0; i < nr_vcpus; i++) {
		vcpu_args_set(t->vcpus[i], 2, i, nr_vcpus);
		start_on(t, 2 - i, run_vcpu, t->vcpus[i]);
	}
}

static u64 meetings_in(struct slice_vm *t, int us)
{
	u64 *rounds = addr_gva2hva(t->vm, (unsigned long)arrivals), before = READ_ONCE(*rounds);

	usleep(us);
	return READ_ONCE(*rounds) - before;
}

/* Each of three vCPUs that meet at barriers has half of a CPU. */
static void test_waiting_vcpus_run_together(void)
{
	u64 alone, crowded;
	struct slice_vm t;
	pid_t hogs[3];
	int i;

	start_meeting(&t, 3);
	usleep(10000);
	alone = meetings_in(&t, MEASURE_US / 12) * 6;

	for (i = 0; i < 3; i++) {
		/* With equal slices, the CPUs can fall into step by themselves. */
		struct urgency own_slice = {
			.size = sizeof(own_slice), .runtime = 3000000 + 1300000 * i,
		};

		hogs[i] = fork_on(i, burn);
		TEST_ASSERT_EQ(syscall(SYS_sched_setattr, hogs[i], &own_slice, 0), 0);
	}
	usleep(50000);
	crowded = meetings_in(&t, MEASURE_US);
	for (i = 0; i < 3; i++)
		end_process(hogs[i]);

	TEST_ASSERT(crowded > alone * 85 / 100, "They met at %llu%% of the fair rate",
		    100ULL * crowded / alone);
	TEST_ASSERT(crowded < alone * 103 / 100, "They got %llu%% of their share",
		    100ULL * crowded / alone);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], co_started_runs) +
		    vcpu_get_stat(t.vcpus[1], co_started_runs), "No co-start was counted");
	finish(&t);
}

/* vCPU 1 has a third of its CPU and vCPU 0 half, so vCPU 1 is often at its limit. */
static void test_waiter_keeps_its_slice_for_the_next_turn(void)
{
	pid_t hogs[] = { fork_on(2, burn), fork_on(1, burn), fork_on(1, burn) };
	struct slice_vm t;

	start_meeting(&t, 2);
	AWAIT(vcpu_get_stat(t.vcpus[0], ranked_yields_refused) >= 200 ||
	      vcpu_get_stat(t.vcpus[0], yield_to_fallbacks));
	TEST_ASSERT(!vcpu_get_stat(t.vcpus[0], yield_to_fallbacks), "It forfeited its slice");
	finish(&t);
	for (int i = 0; i < ARRAY_SIZE(hogs); i++)
		end_process(hogs[i]);
}

static void run_meeting_vm(void)
{
	struct slice_vm t;

	start_meeting(&t, 2);
	pause();
}

static void *run_relay(void *t)
{
	while (await_ring())
		interrupt(t);
	return NULL;
}

/* The neighbour's turn resumes between the I/O thread and the vCPU that it wakes. */
static void test_neighbours_turn_gives_way(void)
{
	pid_t neighbour = fork_on(1, run_meeting_vm), hog = fork_on(2, burn);
	struct slice_vm t;

	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	start_on(&t, 1, run_relay, &t);
	usleep(200000);
	expect_answers_within(&t, ring, addr_gva2hva(t.vm, (unsigned long)&answers),
			      2 * AT_ONCE_NS + 100000);
	end_process(neighbour);
	end_process(hog);

	finish_with_doorbell(&t);
}

static const struct slice_case cases[] = {
	{ "woken_vcpu_runs_at_once", test_woken_vcpu_runs_at_once },
	{ "interrupted_vcpu_runs_at_once", test_interrupted_vcpu_runs_at_once },
	{ "halting_vcpu_is_not_preempted", test_halting_vcpu_is_not_preempted },
	{ "io_thread_runs_at_once", test_io_thread_runs_at_once },
	{ "io_thread_leaves_a_vcpus_cpu", test_io_thread_leaves_a_vcpus_cpu },
	{ "unused_boost_delays_nobody", test_unused_boost_delays_nobody },
	{ "waking_gains_nothing_from_a_narrow_neighbour",
	  test_waking_gains_nothing_from_a_narrow_neighbour },
	{ "idle_vcpus_lend_their_share_within_bounds",
	  test_idle_vcpus_lend_their_share_within_bounds },
	{ "neighbour_is_displaced_only_so_often", test_neighbour_is_displaced_only_so_often },
	{ "backlogged_vcpu_keeps_its_boost", test_backlogged_vcpu_keeps_its_boost },
	{ "burst_draws_on_the_reserve", test_burst_draws_on_the_reserve },
	{ "waiting_vcpus_run_together", test_waiting_vcpus_run_together },
	{ "waiter_keeps_its_slice_for_the_next_turn",
	  test_waiter_keeps_its_slice_for_the_next_turn },
	{ "neighbours_turn_gives_way", test_neighbours_turn_gives_way },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
