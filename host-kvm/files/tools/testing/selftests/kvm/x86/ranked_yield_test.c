// SPDX-License-Identifier: GPL-2.0-only
/* Ranked directed yield.  Needs kvm.ranked_yield, PAUSE exits and two CPUs. */
#include "apic.h"
#include "slice.h"

#define TEST_VECTOR	0x80

static u64 interrupts;

static void guest_interrupt(struct ex_regs *regs)
{
	WRITE_ONCE(interrupts, interrupts + 1);
	x2apic_write_reg(APIC_EOI, 0);
}

static void guest_spins(void)
{
	while (!READ_ONCE(stop))
		asm volatile("pause");
	GUEST_DONE();
}

static void guest_spins_once_told(void)
{
	GUEST_SYNC(0);
	guest_spins();
}

static void test_pause_loop_exits(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_spins_once_told, false);
	run_vcpu(t.vcpus[0]);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], pause_exits), 0);

	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(vcpu_get_stat(t.vcpus[0], pause_exits) > 0);
	finish(&t);
}

static void guest_sparse_pauses(void)
{
	int i;

	for (i = 0; i < 10000; i++) {
		asm volatile("pause");
		guest_work(300);
	}
	GUEST_SYNC(0);
	guest_spins();
}

static void test_only_tight_pause_loops_exit(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_sparse_pauses, false);
	run_vcpu(t.vcpus[0]);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], pause_exits), 0);

	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(vcpu_get_stat(t.vcpus[0], pause_exits) >= 3);
	finish(&t);
}

static void guest_interrupts_itself(void)
{
	int i;

	x2apic_enable();
	sti();
	for (i = 1; i <= 100; i++) {
		x2apic_write_reg(APIC_SELF_IPI, TEST_VECTOR);
		guest_work(10000);
		GUEST_ASSERT_EQ(READ_ONCE(interrupts), i);
	}
	GUEST_DONE();
}

/* Everything here rests on this, and an emulated host can get it wrong. */
static void test_interrupt_arrives_once(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_interrupts_itself, false);
	vm_install_exception_handler(t.vm, TEST_VECTOR, guest_interrupt);
	run_vcpu(t.vcpus[0]);
	kvm_vm_free(t.vm);
}

static void guest_exits_often(void)
{
	int i;

	for (i = 0; i < 30000; i++)
		kvm_hypercall(KVM_HC_VAPIC_POLL_IRQ, 0, 0, 0, 0);
	GUEST_DONE();
}

static void *restore_fpu(void *unused)
{
	u8 state[512] __aligned(16);

	asm volatile("fxsave %0" : "=m"(state));
	while (!READ_ONCE(stop))
		asm volatile("fxrstor %0" : : "m"(state));
	return NULL;
}

/* So can one with a thread for each CPU, if they share state that they should not. */
static void test_exits_survive_a_busy_fpu_next_door(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_exits_often, false);
	start_on(&t, 1, restore_fpu, NULL);
	run_vcpu_on(&t, 0, t.vcpus[0]);
	finish(&t);
}

static void guest_first_spins(int id)
{
	if (id == 0)
		guest_spins();
	guest_busy();
}

/* vCPU 0 has a CPU to itself, and the others share one with a hog. */
static void start_crowd(struct slice_vm *t, int nr_vcpus)
{
	int i;

	start_on(t, 1, run_hog, NULL);
	for (i = 0; i < nr_vcpus; i++)
		start_on(t, !!i, run_vcpu, t->vcpus[i]);
}

static void test_pause_exit_lends_a_cpu(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 2, guest_first_spins, false);
	start_crowd(&t, 2);
	AWAIT(vcpu_get_stat(t.vcpus[1], borrowed_runs) >= 10);
	stop_threads(&t);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], pause_exits) &&
		    vcpu_get_stat(t.vcpus[0], ranked_yields), "The spinner did not yield");
	kvm_vm_free(t.vm);
}

static void guest_first_names(int id, int target, int work_between)
{
	struct kvm_slice *record = guest_enable(id);

	/* KVM cannot look up the last vCPU's APIC ID until an APIC is touched. */
	x2apic_enable();
	WRITE_ONCE(record->waiting_for, target + 1);
	while (id == 0 && !READ_ONCE(stop)) {
		guest_slice_call(KVM_SLICE_WAIT);
		guest_work(work_between);
	}
	guest_busy();
}

static void guest_first_names_the_last(int id)
{
	guest_first_names(id, 2, 0);
}

static void test_named_vcpu_is_chosen(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 3, guest_first_names_the_last, true);
	start_crowd(&t, 3);
	AWAIT(vcpu_get_stat(t.vcpus[2], borrowed_runs) >= 10);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[1], borrowed_runs), 0);
	finish(&t);
}

static void guest_second_exits(int id)
{
	if (id == 0)
		guest_spins();
	GUEST_SYNC(0);
	GUEST_DONE();
}

static void *run_vcpu_then_hog(void *vcpu)
{
	run_vcpu(vcpu);
	return run_hog(NULL);
}

static void test_vcpu_preempted_in_a_new_vmm_thread(void)
{
	cpu_set_t first = nth_cpu(0);
	struct slice_vm t;

	/* We preempt the spinner, or on Intel its window would outgrow the tick for good. */
	sched_setaffinity(0, sizeof(first), &first);
	slice_vm_create(&t, 2, guest_second_exits, false);
	/* The first thread to run it is gone before anybody yields. */
	run_vcpu_on(&t, 1, t.vcpus[1]);
	usleep(10000);

	start_on(&t, 1, run_hog, NULL);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(vcpu_get_stat(t.vcpus[0], ranked_yield_attempts) >= 10);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], ranked_yields), 0);

	start_on(&t, 1, run_vcpu_then_hog, t.vcpus[1]);
	AWAIT(vcpu_get_stat(t.vcpus[0], ranked_yields) >= 10);
	finish(&t);
}

/* Set by the host, and then by vCPU 0 as it yields. */
static bool may_yield, yielding;

static void guest_awaits(bool *flag)
{
	while (!READ_ONCE(*flag))
		guest_work(100);
}

static void guest_yields_once(void)
{
	guest_awaits(&may_yield);
	WRITE_ONCE(yielding, true);
	kvm_hypercall(KVM_HC_SCHED_YIELD, 1, 0, 0, 0);
	guest_busy();
}

static void guest_exits_when_yielded_to(void)
{
	guest_awaits(&yielding);
	GUEST_DONE();
}

static void guest_waiter_target_or_holder(int id)
{
	WRITE_ONCE(guest_enable(id)->depth, id == 2);
	x2apic_enable();
	if (id == 0)
		guest_yields_once();
	else if (id == 1)
		guest_exits_when_yielded_to();
	else
		guest_busy();
}

static void *run_until_yielded_to(void *arg)
{
	struct slice_vm *t = arg;

	run_vcpu(t->vcpus[1]);
	return (void *)vcpu_get_stat(t->vcpus[0], ranked_yields);
}

/* vCPU 1 ranks first, but takes the waiter's CPU.  vCPU 2 holds a lock on another. */
static void test_every_target_is_asked_before_the_waiter_gives_way(void)
{
	struct slice_vm t;
	void *asked;

	slice_vm_create(&t, 3, guest_waiter_target_or_holder, true);
	start_on(&t, 1, run_vcpu, t.vcpus[2]);
	AWAIT(READ_ONCE(t.records[2].depth));
	set_policy(start_on(&t, 1, run_hog, NULL), SCHED_FIFO);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	start_on(&t, 0, run_until_yielded_to, &t);
	AWAIT(vcpu_get_stat(t.vcpus[1], preemption_reported) >= 3);

	WRITE_ONCE(may_yield, true);
	sync_global_to_guest(t.vm, may_yield);
	pthread_join(t.threads[--t.nr_threads], &asked);
	TEST_ASSERT(asked, "The waiter lost its CPU before it had asked for the holder");
	finish(&t);
}

enum why_awaited { HOLDS_A_LOCK, WAS_KICKED, OWES_AN_ANSWER, NAMED_IN_THE_CALL };

/*
 * vCPU 0 yields now and then, and vCPU 2 is the one that it needs.  If vCPU 0
 * slept in between, both siblings would be ahead of their share, and refused.
 */
static void guest_last_is_awaited(int id, enum why_awaited why)
{
	struct kvm_slice *record = guest_enable(id);

	x2apic_enable();
	if (id == 2 && why == HOLDS_A_LOCK)
		WRITE_ONCE(record->depth, 1);
	/* Interrupts are off, so it stays pending. */
	if (id == 2 && why == OWES_AN_ANSWER)
		x2apic_write_reg(APIC_SELF_IPI, TEST_VECTOR);
	if (id)
		guest_busy();

	while (!READ_ONCE(stop)) {
		if (why == WAS_KICKED)
			kvm_hypercall(KVM_HC_KICK_CPU, 0, 2, 0, 0);
		kvm_hypercall(KVM_HC_SCHED_YIELD, why == NAMED_IN_THE_CALL ? 2 : 0, 0, 0, 0);
		guest_work(400000);
	}
	GUEST_DONE();
}

/* All share a CPU, so both siblings are preempted whenever vCPU 0 yields. */
static void expect_the_last_to_be_chosen(enum why_awaited why)
{
	int i, others, refused;
	struct slice_vm t;

	slice_vm_create(&t, 3, guest_last_is_awaited, true);
	for (i = 0; i < 3; i++)
		vcpu_args_set(t.vcpus[i], 2, i, why);
	start_on(&t, 0, run_vcpu, t.vcpus[1]);
	start_on(&t, 0, run_vcpu, t.vcpus[2]);
	AWAIT(vcpu_get_stat(t.vcpus[2], preemption_reported) >= 10);

	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(vcpu_get_stat(t.vcpus[2], borrowed_runs) >= 15);

	/* Before stopping, which can end vCPU 2 ahead of the last yield. */
	others = vcpu_get_stat(t.vcpus[1], borrowed_runs);
	refused = vcpu_get_stat(t.vcpus[0], ranked_yields_refused);
	TEST_ASSERT(others <= refused, "vCPU 1 was chosen %d times, after %d refusals",
		    others, refused);
	finish(&t);
}

static void test_holder_is_chosen(void)
{
	expect_the_last_to_be_chosen(HOLDS_A_LOCK);
}

static void test_kicked_vcpu_is_chosen(void)
{
	expect_the_last_to_be_chosen(WAS_KICKED);
}

static void test_interrupted_vcpu_is_chosen(void)
{
	expect_the_last_to_be_chosen(OWES_AN_ANSWER);
}

static void test_hypercalls_target_is_chosen(void)
{
	expect_the_last_to_be_chosen(NAMED_IN_THE_CALL);
}

/* vCPU 1 waits behind a real-time hog, so it borrows no run. */
static void start_behind_real_time(struct slice_vm *t, void *code)
{
	cpu_set_t first = nth_cpu(0);

	sched_setaffinity(0, sizeof(first), &first);
	slice_vm_create(t, 2, code, true);
	start_crowd(t, 2);
	AWAIT(vcpu_get_stat(t->vcpus[1], borrowed_runs) > 0);
	set_policy(t->threads[0], SCHED_FIFO);
}

/* The window doubles at each exit, and the spinner is never scheduled in. */
static void test_pause_exits_go_on_while_a_sibling_waits(void)
{
	struct slice_vm t;
	u64 exits;

	start_behind_real_time(&t, guest_first_spins);
	exits = vcpu_get_stat(t.vcpus[0], pause_exits);
	usleep(200000);
	exits = vcpu_get_stat(t.vcpus[0], pause_exits) - exits;
	TEST_ASSERT(exits > 64, "There were only %llu exits", (unsigned long long)exits);
	finish(&t);
}

static void guest_first_floods(int id)
{
	guest_first_names(id, 1, 0);
}

/* Each request takes the lock of the target's runqueue. */
static void test_requests_are_rationed(void)
{
	s64 start, requests, calls;
	struct slice_vm t;

	start_behind_real_time(&t, guest_first_floods);
	start = clock_ns(CLOCK_MONOTONIC);
	calls = -vcpu_get_stat(t.vcpus[0], ranked_yield_attempts);
	requests = -vcpu_get_stat(t.vcpus[0], ranked_yields);
	usleep(100000);
	requests += vcpu_get_stat(t.vcpus[0], ranked_yields);
	calls += vcpu_get_stat(t.vcpus[0], ranked_yield_attempts);

	TEST_ASSERT(requests < calls / 2 &&
		    requests <= (clock_ns(CLOCK_MONOTONIC) - start) / 100000 + 2,
		    "%lld calls made %lld requests", (long long)calls, (long long)requests);
	finish(&t);
}

static void test_idle_priority_gets_yield_to(void)
{
	struct slice_vm t;
	u64 borrowed;

	slice_vm_create(&t, 2, guest_first_spins, false);
	for (int i = 0; i < 2; i++)
		set_policy(start_on(&t, 0, run_vcpu, t.vcpus[i]), SCHED_IDLE);
	borrowed = vcpu_get_stat(t.vcpus[1], borrowed_runs);
	AWAIT(vcpu_get_stat(t.vcpus[0], yield_to_fallbacks) >= 10);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[1], borrowed_runs), borrowed);
	finish(&t);
}

#define TIMED_CALLS	200

static void guest_times_yields(int id)
{
	GUEST_SYNC(0);
	if (id)
		guest_busy();
	for (int i = 0; i < TIMED_CALLS; i++)
		kvm_hypercall(KVM_HC_SCHED_YIELD, 0, 0, 0, 0);
	GUEST_SYNC(0);
	guest_spins();
}

/* No one search gets as far as the last vCPU.  The cost is reported, not judged. */
static void test_wide_guest_is_searched_in_parts(void)
{
	for (int width = 4; width <= 256; width *= 4) {
		struct slice_vm t;
		s64 start;

		slice_vm_create(&t, width, guest_times_yields, false);
		for (int i = 0; i < width; i++)
			run_vcpu(t.vcpus[i]);
		start = clock_ns(CLOCK_MONOTONIC);
		run_vcpu(t.vcpus[0]);
		ksft_print_msg("%d vCPUs: %lld ns for a yield\n", width,
			       (long long)(clock_ns(CLOCK_MONOTONIC) - start) / TIMED_CALLS);

		start_on(&t, 1, run_hog, NULL);
		start_on(&t, 1, run_vcpu, t.vcpus[width - 1]);
		start_on(&t, 0, run_vcpu, t.vcpus[0]);
		AWAIT(vcpu_get_stat(t.vcpus[width - 1], borrowed_runs) >= 3);
		finish(&t);
	}
}

/* The two vCPUs' threads, and two hogs that are processes of their own. */
static pid_t stacked[4];

static void *run_stacked(void *arg)
{
	struct kvm_vcpu *vcpu = arg;

	WRITE_ONCE(stacked[vcpu->id], syscall(SYS_gettid));
	return run_vcpu(vcpu);
}

/* The 39th field of a task's stat; the second ends with the last bracket. */
static int cpu_of(pid_t task)
{
	char text[1024], *field;
	FILE *file;
	int i;

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", task);
	file = fopen(text, "r");
	TEST_ASSERT(file && fgets(text, sizeof(text), file), "Cannot read a thread's stat");
	fclose(file);

	field = strrchr(text, ')');
	for (i = 2; i < 39; i++)
		field = strchr(field + 1, ' ');
	return atoi(field);
}

static void guest_first_names_the_second(int id)
{
	guest_first_names(id, 1, 20000);
}

/* With two tasks on each CPU, the load balancer has no reason to part them. */
static void test_stacked_vcpus_are_parted(void)
{
	cpu_set_t cpus[] = { nth_cpu(0), nth_cpu(1) }, both;
	int i, round, parted = 0;
	struct slice_vm t;

	CPU_OR(&both, &cpus[0], &cpus[1]);
	slice_vm_create(&t, 2, guest_first_names_the_second, true);
	for (i = 0; i < 2; i++)
		stacked[2 + i] = fork_on(1, burn);
	for (i = 0; i < 2; i++)
		start_on(&t, 0, run_stacked, t.vcpus[i]);
	AWAIT(READ_ONCE(stacked[0]) && READ_ONCE(stacked[1]));

	for (round = 0; round < 8; round++) {
		for (i = 0; i < 4; i++)
			sched_setaffinity(stacked[i], sizeof(both), &cpus[i / 2]);
		usleep(25000);
		TEST_ASSERT_EQ(cpu_of(stacked[0]), cpu_of(stacked[1]));

		for (i = 0; i < 4; i++)
			sched_setaffinity(stacked[i], sizeof(both), &both);
		usleep(25000);
		parted += cpu_of(stacked[0]) != cpu_of(stacked[1]);
	}

	for (i = 2; i < 4; i++)
		end_process(stacked[i]);
	TEST_ASSERT(parted >= 6, "The vCPUs were parted in %d rounds of 8", parted);
	/* The end of a turn moves whichever is waiting. */
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], spread_moves) +
		    vcpu_get_stat(t.vcpus[1], spread_moves), "No move was counted");
	finish(&t);
}

static const struct slice_case cases[] = {
	{ "pause_loop_exits", test_pause_loop_exits },
	{ "only_tight_pause_loops_exit", test_only_tight_pause_loops_exit },
	{ "interrupt_arrives_once", test_interrupt_arrives_once },
	{ "exits_survive_a_busy_fpu_next_door", test_exits_survive_a_busy_fpu_next_door },
	{ "pause_exit_lends_a_cpu", test_pause_exit_lends_a_cpu },
	{ "every_target_is_asked_before_the_waiter_gives_way",
	  test_every_target_is_asked_before_the_waiter_gives_way },
	{ "named_vcpu_is_chosen", test_named_vcpu_is_chosen },
	{ "holder_is_chosen", test_holder_is_chosen },
	{ "kicked_vcpu_is_chosen", test_kicked_vcpu_is_chosen },
	{ "interrupted_vcpu_is_chosen", test_interrupted_vcpu_is_chosen },
	{ "hypercalls_target_is_chosen", test_hypercalls_target_is_chosen },
	{ "pause_exits_go_on_while_a_sibling_waits", test_pause_exits_go_on_while_a_sibling_waits },
	{ "requests_are_rationed", test_requests_are_rationed },
	{ "idle_priority_gets_yield_to", test_idle_priority_gets_yield_to },
	{ "wide_guest_is_searched_in_parts", test_wide_guest_is_searched_in_parts },
	{ "vcpu_preempted_in_a_new_vmm_thread", test_vcpu_preempted_in_a_new_vmm_thread },
	{ "stacked_vcpus_are_parted", test_stacked_vcpus_are_parted },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
