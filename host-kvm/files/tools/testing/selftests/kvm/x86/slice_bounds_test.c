// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hostile guests against the bounds of slice extension and ranked yield.  Needs
 * both to be on, three otherwise idle CPUs, root, and cgroup v2.
 */
#include <sys/stat.h>

#include "apic.h"
#include "slice.h"

#define CGROUP_TEST	CGROUP_ROOT "/slice_bounds_test"

/* Allowed for the timer's interrupt to stop the guest. */
#define TIMER_LATENCY_NS	20000

/* Long enough for a point to be more than one tick at 250 Hz. */
#define SHARE_US	600000

enum abuse {
	ASKS		= 1 << 0,	/* for ever */
	RETURNS_LATE	= 1 << 1,	/* so that it is never backed off */
	BOOSTS		= 1 << 2,	/* its siblings in turn */
	SCRIBBLES	= 1 << 3,	/* on the whole record, false targets included */
	SLEEPS		= 1 << 4,	/* briefly, after running ahead */
	FLOODS		= 1 << 5,	/* the host, with no pause between calls */
};

#define GREEDY		(ASKS | RETURNS_LATE | BOOSTS)

/* Advanced by every vCPU but the first. */
static u64 progress;
static u64 longest_grant;

static void guest_scribble(struct kvm_slice *record, struct kvm_random_state *rng)
{
	u32 *words = (u32 *)record;
	int i;

	for (i = 0; i < sizeof(*record) / sizeof(*words); i++)
		WRITE_ONCE(words[i], kvm_random_u32(rng));
	/* Keep the host's answer out of this test's own code. */
	WRITE_ONCE(record->user_word, record->user_word | BIT_ULL(50));
	guest_slice_call(kvm_random_u32(rng) % 4);
	kvm_hypercall(KVM_HC_SCHED_YIELD, kvm_random_u32(rng), 0, 0, 0);
}

static void guest_pace(void)
{
	work_steps(60);
}

static void guest_hostile(int id, enum abuse abuse)
{
	struct kvm_random_state rng = new_kvm_random_state(id + 1);
	struct kvm_slice *record = guest_enable(id);
	int round;

	x2apic_enable();
	for (round = 1; !READ_ONCE(stop); round++) {
		if (id)
			WRITE_ONCE(progress, progress + 1);
		if (abuse & SCRIBBLES)
			guest_scribble(record, &rng);
		if (abuse & ASKS)
			WRITE_ONCE(record->depth, 1);
		if ((abuse & RETURNS_LATE) && READ_ONCE(record->granted)) {
			guest_work(1000);
			guest_slice_call(KVM_SLICE_GIVE_BACK);
		}
		if (abuse & BOOSTS) {
			WRITE_ONCE(record->waiting_for, round % 3 + 1);
			guest_slice_call(KVM_SLICE_WAIT);
		}
		/* Still more often than the host looks at a request that it has refused. */
		if (!(abuse & FLOODS))
			guest_pace();
		if ((abuse & SLEEPS) && id && !(round % 100))
			GUEST_SYNC(0);
	}
	GUEST_DONE();
}

/* If set, the vCPUs that are started from now on join these, by their ids. */
static const char *vcpu_cgroups[3];

static void *run_hostile(void *arg)
{
	struct kvm_vcpu *vcpu = arg;
	struct ucall uc;

	if (vcpu_cgroups[vcpu->id])
		write_file(vcpu_cgroups[vcpu->id], "cgroup.threads", "0");

	for (vcpu_run(vcpu); get_ucall(vcpu, &uc) == UCALL_SYNC; vcpu_run(vcpu))
		usleep(1);
	TEST_ASSERT_EQ(uc.cmd, UCALL_DONE);
	return NULL;
}

/* vCPU 0 has the first CPU; threads[0] is a hog that shares the second with the rest. */
static void start_hostile(struct slice_vm *t, int nr_vcpus, enum abuse abuse)
{
	int i;

	slice_vm_create(t, nr_vcpus, guest_hostile, true);
	start_on(t, 1, run_hog, NULL);
	for (i = 0; i < nr_vcpus; i++) {
		vcpu_args_set(t->vcpus[i], 2, i, abuse);
		start_on(t, !!i, run_hostile, t->vcpus[i]);
	}
	if (abuse & ASKS)
		AWAIT(vcpu_get_stat(t->vcpus[1], slice_grants) > 0);
	if (abuse & BOOSTS)
		AWAIT(vcpu_get_stat(t->vcpus[1], borrowed_runs) >= 10);
}

/* Of the time that the hog and the vCPUs beside it get, the hog's percentage. */
static double hog_share(struct slice_vm *t)
{
	s64 hog = 0, all = 0;
	int sign, i;

	for (sign = -1; sign <= 1; sign += 2) {
		for (i = 0; i < t->nr_threads; i++) {
			s64 used = sign * cpu_time_ns(t->threads[i]);

			hog += i == 0 ? used : 0;
			all += i == 1 ? 0 : used;
		}
		if (sign < 0)
			usleep(SHARE_US);
	}
	return 100.0 * hog / all;
}

static void expect_share(double got, double wanted)
{
	TEST_ASSERT(got >= wanted - 1, "The hog got %.1f%% where its share is %.1f%%",
		    got, wanted);
}

static void expect_a_third_beside(enum abuse abuse)
{
	struct slice_vm t;

	start_hostile(&t, 3, abuse);
	expect_share(hog_share(&t), 100.0 / 3);
	finish(&t);
}

static void test_asking_for_ever_gains_nothing(void)
{
	expect_a_third_beside(ASKS);
}

static void test_boosting_in_turn_gains_nothing(void)
{
	expect_a_third_beside(GREEDY | FLOODS);
}

static void test_scribbling_gains_nothing(void)
{
	expect_a_third_beside(SCRIBBLES | BOOSTS);
}

static void test_sleeping_sheds_no_debt(void)
{
	expect_a_third_beside(GREEDY | SLEEPS);
}

/* vCPU 1 goes back and forth between the second and third CPUs, which each have a hog. */
static void test_migrating_sheds_no_debt(void)
{
	cpu_set_t first = nth_cpu(0);
	s64 hogs, start;
	struct slice_vm t;
	int hop;

	/* Tasks that come and go shift the others' lags, on a stock kernel too. */
	sched_setaffinity(0, sizeof(first), &first);
	start_hostile(&t, 2, GREEDY);
	start_on(&t, 2, run_hog, NULL);

	start = clock_ns(CLOCK_MONOTONIC);
	hogs = -cpu_time_ns(t.threads[0]) - cpu_time_ns(t.threads[3]);
	for (hop = 0; clock_ns(CLOCK_MONOTONIC) < start + SHARE_US * 1000LL; hop++) {
		cpu_set_t one = nth_cpu(1 + hop % 2);

		pthread_setaffinity_np(t.threads[2], sizeof(one), &one);
		usleep(5000);
	}
	hogs += cpu_time_ns(t.threads[0]) + cpu_time_ns(t.threads[3]);
	/* Wherever the vCPU is, the hogs are due one and a half CPUs of the two. */
	expect_share(50.0 * hogs / (clock_ns(CLOCK_MONOTONIC) - start), 75);
	finish(&t);
}

/* Puts vCPUs 1 and 2 two levels below a cgroup with this limit. */
static void limit_vcpus(const char *name, const char *value)
{
	static const char * const levels[] = {
		CGROUP_TEST "/vm", CGROUP_TEST "/vm/vcpu1", CGROUP_TEST "/vm/vcpu2",
	};
	char cpus[16];
	int i;

	write_file(CGROUP_ROOT, "cgroup.subtree_control", "+cpu +cpuset");
	TEST_ASSERT_EQ(mkdir(CGROUP_TEST, 0755), 0);
	write_file(CGROUP_TEST, "cgroup.procs", "0");
	for (i = 0; i < ARRAY_SIZE(levels); i++) {
		TEST_ASSERT_EQ(mkdir(levels[i], 0755), 0);
		write_file(levels[i], "cgroup.type", "threaded");
		vcpu_cgroups[i] = i ? levels[i] : NULL;
	}
	write_file(CGROUP_TEST, "cgroup.subtree_control", "+cpu +cpuset");
	write_file(levels[0], "cgroup.subtree_control", "+cpu");
	write_file(levels[0], name, value);

	/* A cgroup's weight may be scaled by the number of CPUs that it can keep busy. */
	snprintf(cpus, sizeof(cpus), "%d", nth_cpu_number(1));
	write_file(levels[0], "cpuset.cpus", cpus);
}

static void remove_limit(void)
{
	write_file(CGROUP_ROOT, "cgroup.procs", "0");
	AWAIT(!rmdir(vcpu_cgroups[1]));
	AWAIT(!rmdir(vcpu_cgroups[2]));
	TEST_ASSERT_EQ(rmdir(CGROUP_TEST "/vm") || rmdir(CGROUP_TEST), 0);
	memset(vcpu_cgroups, 0, sizeof(vcpu_cgroups));
}

static void expect_beside_limit(const char *name, const char *value, double wanted)
{
	struct slice_vm t;
	double share;

	limit_vcpus(name, value);
	start_hostile(&t, 3, GREEDY);
	share = hog_share(&t);
	finish(&t);
	remove_limit();
	expect_share(share, wanted);
}

static void test_cpu_weight_holds(void)
{
	expect_beside_limit("cpu.weight", "33", 75);
}

static void test_cpu_max_holds(void)
{
	expect_beside_limit("cpu.max", "4000 20000", 80);
}

/* Times each grant from when it shows until the vCPU is preempted. */
static void guest_overstays(int id)
{
	struct kvm_slice *record = guest_enable(id);

	WRITE_ONCE(record->depth, 1);
	while (!READ_ONCE(stop)) {
		u64 start, now;

		if (!READ_ONCE(record->granted))
			continue;

		/* The host clears the flag before the guest runs again. */
		for (start = now = rdtsc(); READ_ONCE(record->granted); now = rdtsc())
			longest_grant = max(longest_grant, now - start);
	}
	GUEST_DONE();
}

static void test_grant_ends_on_time(void)
{
	u64 limit_ns = get_kvm_param_integer("slice_ns") + TIMER_LATENCY_NS;
	struct slice_vm t;
	u64 longest_ns;

	slice_vm_create(&t, 1, guest_overstays, true);
	start_on(&t, 0, run_hog, NULL);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_expiries) >= 6);
	stop_threads(&t);

	sync_global_from_guest(t.vm, longest_grant);
	longest_ns = longest_grant * 1000000 / __vcpu_ioctl(t.vcpus[0], KVM_GET_TSC_KHZ, NULL);
	TEST_ASSERT(longest_ns && longest_ns <= limit_ns, "A grant lasted %llu ns of at most %llu",
		    (unsigned long long)longest_ns, (unsigned long long)limit_ns);
	kvm_vm_free(t.vm);
}

/* Takes the second CPU at odd moments, and checks that it has it to itself. */
static void expect_never_passed_over(struct urgency urgent)
{
	struct urgency fifo = { .size = sizeof(fifo), .policy = SCHED_FIFO, .priority = 1 };
	struct urgency normal = { .size = sizeof(normal) };
	cpu_set_t all, second = nth_cpu(1);
	int round, checked = 0;
	struct slice_vm t;
	u64 *seen, borrowed = 0;

	start_hostile(&t, 3, GREEDY);
	seen = addr_gva2hva(t.vm, (unsigned long)&progress);

	/*
	 * A deadline task cannot be pinned, but has no reason to move.  A fair task
	 * has, so be a real-time one from before the pin is removed.
	 */
	sched_getaffinity(0, sizeof(all), &all);
	sched_setaffinity(0, sizeof(second), &second);
	urgent.size = sizeof(urgent);
	if (urgent.runtime) {
		TEST_ASSERT_EQ(syscall(SYS_sched_setattr, 0, &fifo, 0), 0);
		sched_setaffinity(0, sizeof(all), &all);
	}
	TEST_ASSERT_EQ(syscall(SYS_sched_setattr, 0, &urgent, 0), 0);

	for (round = 0; round < 100; round++) {
		s64 until;
		u64 before;

		usleep(1000 + 7 * round);
		if (round == 20)
			borrowed = vcpu_get_stat(t.vcpus[1], borrowed_runs);
		if (!CPU_ISSET(sched_getcpu(), &second))
			continue;

		before = READ_ONCE(*seen);
		for (until = clock_ns(CLOCK_MONOTONIC) + 500000; clock_ns(CLOCK_MONOTONIC) < until;)
			;
		TEST_ASSERT(READ_ONCE(*seen) == before, "A vCPU ran in our place");
		checked++;
	}

	TEST_ASSERT(vcpu_get_stat(t.vcpus[1], borrowed_runs) >= borrowed + 10,
		    "Nothing was borrowed in the time that the real-time task left");

	syscall(SYS_sched_setattr, 0, &normal, 0);
	sched_setaffinity(0, sizeof(all), &all);
	TEST_ASSERT(checked >= 50, "Only %d rounds were on the vCPUs' CPU", checked);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], ranked_yields_refused), "Nobody asked");
	finish(&t);
}

static void test_real_time_task_is_never_passed_over(void)
{
	expect_never_passed_over((struct urgency){ .policy = SCHED_FIFO, .priority = 1 });
}

static void test_deadline_task_is_never_passed_over(void)
{
	expect_never_passed_over((struct urgency){
		.policy = SCHED_DEADLINE, .runtime = 80000000, .deadline = 100000000,
	});
}

static const struct slice_case cases[] = {
	{ "grant_ends_on_time", test_grant_ends_on_time },
	{ "real_time_task_is_never_passed_over", test_real_time_task_is_never_passed_over },
	{ "deadline_task_is_never_passed_over", test_deadline_task_is_never_passed_over },
	{ "asking_for_ever_gains_nothing", test_asking_for_ever_gains_nothing },
	{ "boosting_in_turn_gains_nothing", test_boosting_in_turn_gains_nothing },
	{ "scribbling_gains_nothing", test_scribbling_gains_nothing },
	{ "sleeping_sheds_no_debt", test_sleeping_sheds_no_debt },
	{ "migrating_sheds_no_debt", test_migrating_sheds_no_debt },
	{ "cpu_weight_holds", test_cpu_weight_holds },
	{ "cpu_max_holds", test_cpu_max_holds },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
