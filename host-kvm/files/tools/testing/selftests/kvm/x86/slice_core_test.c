// SPDX-License-Identifier: GPL-2.0-only
/* Core scheduling.  Needs every switch on, and two otherwise idle cores with SMT. */
#include "slice_wake.h"

#define MEASURE_US	500000
/* Far longer than the IPI that stops a sibling takes. */
#define OVERLAP_NS	100000

/* Makes the second and third CPUs one core's threads, and the first another core's. */
static void choose_cpus(void)
{
	int first = nth_cpu_number(0), sibling = -1, i;
	char path[PATH_MAX];
	FILE *list;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/core_cpus_list",
		 first);
	list = fopen(path, "r");
	SKIP_UNLESS(list && fscanf(list, "%*d%*c%d", &sibling) == 1, "there is no SMT");
	fclose(list);

	for (i = 1; nth_cpu_number(i) == sibling; i++)
		;
	cpu_numbers[0] = cpu_numbers[i];
	cpu_numbers[1] = first;
	cpu_numbers[2] = sibling;
}

static void take_cookie(void)
{
	SKIP_UNLESS(!prctl(PR_SCHED_CORE, PR_SCHED_CORE_CREATE, 0, PR_SCHED_CORE_SCOPE_THREAD, 0),
		    "there is no core scheduling");
}

static void *run_vcpu_apart(void *vcpu)
{
	take_cookie();
	return run_vcpu(vcpu);
}

static void burn_apart(void)
{
	take_cookie();
	burn();
}

/* Two hogs without a cookie share its CPU, and one with a cookie has the sibling. */
static void test_woken_vcpu_takes_the_core(void)
{
	pid_t hog;

	choose_cpus();
	/* It is due only a sixth of the core's time, and must stay well within that. */
	answer_work = 500;
	hog = fork_on(2, burn_apart);
	expect_guest_to_answer_at_once(guest_halts, run_vcpu_apart);
	end_process(hog);
}

static u64 progress;

/* vCPU 0 asks for vCPU 1 without end, and vCPU 1 for grants. */
static void guest_greedy(int id)
{
	struct kvm_slice *record = guest_enable(id);

	x2apic_enable();
	WRITE_ONCE(record->waiting_for, 2);
	WRITE_ONCE(record->depth, 1);
	while (!READ_ONCE(stop)) {
		if (id)
			WRITE_ONCE(progress, progress + 1);
		if (!id || READ_ONCE(record->granted))
			guest_slice_call(id ? KVM_SLICE_GIVE_BACK : KVM_SLICE_WAIT);
		guest_work(id ? 50 : 2000);
	}
	GUEST_DONE();
}

/* The task that preempts it has another cookie, so the pick is core-wide. */
static void test_holder_gets_grants(void)
{
	struct slice_vm t;
	pid_t hog;

	choose_cpus();
	hog = fork_on(1, burn_apart);
	slice_vm_create(&t, 2, guest_greedy, true);
	start_on(&t, 1, run_vcpu_apart, t.vcpus[1]);
	AWAIT(vcpu_get_stat(t.vcpus[1], slice_returns) >= 10);
	finish(&t);
	end_process(hog);
}

static s64 longest_overlap_ns;

/* Times how long it sees the guest advance, with no break in its own running. */
static void *watch_guest(void *counter)
{
	s64 since = 0, advanced = 0;
	u64 seen = 0;

	while (!READ_ONCE(stop)) {
		u64 count = READ_ONCE(*(u64 *)counter);
		s64 now = now_ns();

		guest_work(100);
		if (count == seen)
			continue;
		if (now - advanced > OVERLAP_NS / 4)
			since = now;
		longest_overlap_ns = max(longest_overlap_ns, now - since);
		advanced = now;
		seen = count;
	}
	return NULL;
}

/* A watcher has the sibling of vCPU 1's CPU.  Returns its percentage of their time. */
static double watch_greedy_guest(struct slice_vm *t, void *(*run)(void *))
{
	pthread_t watcher, vcpu;
	s64 ours, theirs;

	slice_vm_create(t, 2, guest_greedy, true);
	start_on(t, 0, run_vcpu, t->vcpus[0]);
	vcpu = start_on(t, 1, run, t->vcpus[1]);
	longest_overlap_ns = 0;
	watcher = start_on(t, 2, watch_guest, addr_gva2hva(t->vm, (unsigned long)&progress));

	ours = -cpu_time_ns(watcher);
	theirs = -cpu_time_ns(vcpu);
	usleep(run == run_vcpu ? MEASURE_US / 10 : MEASURE_US);
	ours += cpu_time_ns(watcher);
	theirs += cpu_time_ns(vcpu);
	return 100.0 * ours / (ours + theirs);
}

static void test_greedy_guest_neither_shares_nor_keeps_the_core(void)
{
	struct slice_vm t;
	double share;

	choose_cpus();
	watch_greedy_guest(&t, run_vcpu);
	finish(&t);
	TEST_ASSERT(longest_overlap_ns > OVERLAP_NS, "The watcher cannot see a shared core");

	share = watch_greedy_guest(&t, run_vcpu_apart);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[1], borrowed_runs) >= 10, "Nothing was borrowed");
	finish(&t);
	TEST_ASSERT(longest_overlap_ns < OVERLAP_NS, "Two cookies shared the core for %lld ns",
		    (long long)longest_overlap_ns);
	/* On a stock kernel, two lone tasks on one core split it as unevenly as 2:3. */
	TEST_ASSERT(share > 30, "The watcher got %.1f%%, of the core", share);
}

static const struct slice_case cases[] = {
	{ "woken_vcpu_takes_the_core", test_woken_vcpu_takes_the_core },
	{ "holder_gets_grants", test_holder_gets_grants },
	{ "greedy_guest_neither_shares_nor_keeps_the_core",
	  test_greedy_guest_neither_shares_nor_keeps_the_core },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
