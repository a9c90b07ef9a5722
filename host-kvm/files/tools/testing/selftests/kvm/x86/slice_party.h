/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes, each in a cgroup of its own, that compete for CPUs.  Needs root and cgroup v2. */
#ifndef SELFTEST_KVM_SLICE_PARTY_H
#define SELFTEST_KVM_SLICE_PARTY_H

#include <sys/stat.h>

#include "slice.h"

#define CGROUP_PARTIES	CGROUP_ROOT "/slice_party"

/* Long enough for a point to be more than one tick at 250 Hz. */
#define MEASURE_US	500000
/* Longer than the rule's memory. */
#define SETTLE_US	100000

/**
 * struct party - a VM, or a process of the host
 * @cpus: a digit for each busy thread, which says which CPU it is pinned to
 * @host: they are not vCPUs
 * @idle: how many more vCPUs it has, which run once and then sleep
 * @unused: how many more that never run
 * @nap_us: each busy vCPU sleeps for this long after each piece of work
 * @steps: the hundreds of instructions in such a piece, if not the default
 * @weight: its cpu.weight, if not the default
 * @nested: it is below a cgroup that it shares with the others that say so
 */
struct party {
	const char *cpus;
	bool host;
	int idle;
	int unused;
	int nap_us;
	int steps;
	int weight;
	bool nested;
};

static int party_steps = 4000;

static inline void guest_works_in_steps(bool exits)
{
	GUEST_SYNC(0);
	for (;;) {
		work_steps(READ_ONCE(party_steps));
		if (exits)
			GUEST_SYNC(0);
	}
}

static int party_nap_us;

static inline void *run_party_vcpu(void *vcpu)
{
	prctl(PR_SET_TIMERSLACK, 1);
	while (!run_vcpu(vcpu)) {
		if (party_nap_us)
			usleep(party_nap_us);
	}
	return NULL;
}

static inline void make_cgroup(const char *path)
{
	TEST_ASSERT(!mkdir(path, 0755) || errno == EEXIST, "Cannot make %s", path);
}

/* Puts the caller into the @nth party's cgroup, and returns its path. */
static inline const char *join_party(int nth, int weight, bool nested)
{
	static char path[PATH_MAX];
	char text[16];

	write_file(CGROUP_ROOT, "cgroup.subtree_control", "+cpu");
	make_cgroup(CGROUP_PARTIES);
	write_file(CGROUP_PARTIES, "cgroup.subtree_control", "+cpu");
	snprintf(path, sizeof(path), nested ? CGROUP_PARTIES "/%d" : CGROUP_PARTIES "%d", nth);
	make_cgroup(path);

	snprintf(text, sizeof(text), "%d", weight ?: 100);
	write_file(path, "cpu.weight", text);
	write_file(path, "cpu.max", "max");
	write_file(path, "cgroup.procs", "0");
	return path;
}

static inline void become_party(const struct party *party)
{
	int busy = strlen(party->cpus), i;
	static struct slice_vm t;

	party_nap_us = party->nap_us;
	if (!party->host)
		slice_vm_create(&t, busy + party->idle + party->unused, guest_works_in_steps,
				false);
	for (i = 0; !party->host && i < busy; i++)
		vcpu_args_set(t.vcpus[i], 1, !!party->nap_us);
	if (party->steps)
		write_guest_global(t.vm, party_steps, party->steps);
	for (i = 0; i < party->idle; i++)
		run_vcpu(t.vcpus[busy + i]);
	for (i = 0; i < busy; i++)
		start_on(&t, party->cpus[i] - '0', party->host ? run_hog : run_party_vcpu,
			 t.vcpus[i]);
}

/* Returns once the party is running.  It ends with the case, if not before. */
static inline pid_t start_party(int nth, struct party party)
{
	cpu_set_t first = nth_cpu(party.cpus[0] - '0');
	int ready[2];
	pid_t child;
	char byte;

	for (const char *cpu = party.cpus; *cpu; cpu++)
		nth_cpu_number(*cpu - '0');

	TEST_ASSERT_EQ(pipe(ready), 0);
	child = fork();
	TEST_ASSERT(child >= 0, "Cannot fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/*
		 * Load that it left on another CPU would dilute its cgroup's weight until that
		 * CPU next balances, which among pinned tasks takes hundreds of milliseconds.
		 */
		TEST_ASSERT_EQ(sched_setaffinity(0, sizeof(first), &first), 0);
		WRITE_ONCE(stop, false);
		join_party(nth, party.weight, party.nested);
		become_party(&party);
		TEST_ASSERT_EQ(write(ready[1], "", 1), 1);
		pause();
	}
	close(ready[1]);
	TEST_ASSERT(read(ready[0], &byte, 1) == 1, "A party did not start");
	close(ready[0]);
	return child;
}

/* Ends @n parties, and removes their cgroups and the caller's, which is the next. */
static inline void end_parties(const pid_t *parties, int n)
{
	char path[PATH_MAX];

	write_file(CGROUP_ROOT, "cgroup.procs", "0");
	for (int i = 0; i < n; i++)
		end_process(parties[i]);
	for (int i = 0; i < 2 * (n + 1); i++) {
		snprintf(path, sizeof(path), i % 2 ? CGROUP_PARTIES "/%d" : CGROUP_PARTIES "%d",
			 i / 2);
		AWAIT(!rmdir(path) || errno == ENOENT);
	}
	rmdir(CGROUP_PARTIES);
}

#endif /* SELFTEST_KVM_SLICE_PARTY_H */
