// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preemption on waking, and its bounds.  Needs every switch on, three otherwise
 * idle CPUs, root, and cgroup v2.
 */
#include <sys/eventfd.h>

#include "slice_party.h"
#include "slice_wake.h"

static void test_woken_vcpu_runs_at_once(void)
{
	expect_guest_to_answer_at_once(guest_halts, run_vcpu);
}

/* The first vCPU halts between interrupts, and the second never does. */
static void create_with_busy_sibling(struct slice_vm *t)
{
	slice_vm_create(t, 2, guest_halts, false);
	vm_install_exception_handler(t->vm, TEST_VECTOR, guest_interrupt);
	vcpu_arch_set_entry_point(t->vcpus[1], guest_computes);
}

/* Each halt asks for the busy sibling that shares the CPU. */
static void test_halting_vcpu_is_not_preempted(void)
{
	struct slice_vm t;
	u64 preemptions;

	create_with_busy_sibling(&t);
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

static int answered_on, io_steps = 1;

static void *run_io_thread(void *unused)
{
	while (await_ring()) {
		WRITE_ONCE(answered_on, sched_getcpu());
		for (int i = 0; i < io_steps; i++)
			answer();
	}
	return NULL;
}

static void test_io_thread_runs_at_once(void)
{
	struct slice_vm t;
	pid_t hog;

	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	start_on(&t, 1, run_io_thread, NULL);
	expect_answers_beside(2, &t, ring, &answers, AT_ONCE_NS);

	/* The next vCPU to be boosted counts them. */
	hog = fork_on(1, burn);
	usleep(10000);
	interrupt(&t);
	AWAIT(vcpu_get_stat(t.vcpus[0], io_thread_boosts));
	end_process(hog);
	finish_with_doorbell(&t);
}

static void make_answers_take(s64 ns)
{
	s64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	answer();
	answer_work = answer_work * ns / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

/* The third CPU has more load, so neither a wake-up nor the balancer would choose it. */
static void test_io_thread_leaves_a_vcpus_cpu(void)
{
	pid_t hogs[] = { fork_on(1, burn), fork_on(2, burn), fork_on(2, burn) };
	cpu_set_t first = nth_cpu(0), shared = nth_cpu(1), both = nth_cpu(2);
	struct slice_vm t;
	int parted = 0;
	pthread_t io;

	/* Only a thread that is waiting can be moved, so the vCPU wants less and goes first. */
	make_answers_take(250000);
	io_steps = 3;
	CPU_OR(&both, &both, &shared);
	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	io = start_on(&t, 1, run_io_thread, NULL);
	sched_setaffinity(0, sizeof(first), &first);

	for (int round = 0; round < 8; round++) {
		bool left = false;

		/* It goes when a turn happens to end during its wait. */
		for (int request = 0; request < 30 && !left; request++) {
			pthread_setaffinity_np(io, sizeof(both), request ? &both : &shared);
			interrupt(&t);
			ring(&t);
			usleep(3000);
			left = request && READ_ONCE(answered_on) == nth_cpu_number(2);
		}
		parted += left;
	}
	TEST_ASSERT(parted >= 6, "It left in %d rounds of 8", parted);

	for (int i = 0; i < ARRAY_SIZE(hogs); i++)
		end_process(hogs[i]);
	finish_with_doorbell(&t);
}

/* It comes to the hog with no lag.  Its answer leaves it ahead, and so queued as it sleeps. */
static void test_woken_thread_takes_an_idle_cpu(void)
{
	cpu_set_t busy = nth_cpu(1), idle = nth_cpu(2), both;
	pid_t hog = fork_on(1, burn);
	struct slice_vm t;
	int moved = 0;

	CPU_OR(&both, &busy, &idle);
	answer_work = 100;
	start_guest(&t, guest_halts, run_vcpu);

	for (int round = 0; round < ROUNDS; round++) {
		sched_setaffinity(0, sizeof(idle), &idle);
		usleep(3000);
		sched_setaffinity(0, sizeof(busy), &busy);
		sched_setaffinity(0, sizeof(both), &both);
		answer();
		usleep(300);
		moved += sched_getcpu() == nth_cpu_number(2);
	}
	TEST_ASSERT(moved >= ROUNDS * 3 / 4, "It moved in %d rounds of %d", moved, ROUNDS);

	end_process(hog);
	finish_guest(&t);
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
	pid_t neighbour = start_party(0, (struct party){ "12" });
	struct slice_vm t;

	doorbell = eventfd(0, 0);
	start_guest(&t, guest_halts, run_vcpu);
	start_on(&t, 1, run_relay, &t);
	usleep(SETTLE_US);
	expect_answers_beside(2, &t, ring, addr_gva2hva(t.vm, (unsigned long)&answers),
			      2 * AT_ONCE_NS);
	finish_with_doorbell(&t);
	end_parties(&neighbour, 1);
}

/* VMs of unequal weights are often owed time, which the fair class would pay first. */
static void test_host_task_wakes_on_time(void)
{
	static const int weights[] = { 10, 100, 100, 1000 };
	pid_t vms[ARRAY_SIZE(weights)];
	struct slice_vm t = {};

	for (int i = 0; i < ARRAY_SIZE(weights); i++)
		vms[i] = start_party(i, (struct party){ "1", .weight = weights[i],
							.nested = true });
	join_party(ARRAY_SIZE(vms), 0, false);
	doorbell = eventfd(0, 0);
	start_on(&t, 1, run_io_thread, NULL);
	usleep(SETTLE_US);
	expect_answers_beside(0, &t, ring, &answers, AT_ONCE_NS);

	WRITE_ONCE(stop, true);
	ring(&t);
	pthread_join(t.threads[0], NULL);
	end_parties(vms, ARRAY_SIZE(vms));
}

static void *work_half_the_time(void *unused)
{
	while (!READ_ONCE(stop)) {
		for (s64 end = now_ns() + 2000000; now_ns() < end;)
			answer();
		usleep(2000);
	}
	return NULL;
}

/* Ends with the number of its first three wake-ups on the second CPU that were late. */
static void count_late_wake_ups(void)
{
	cpu_set_t second = nth_cpu(1);
	int late = 0;

	prctl(PR_SET_TIMERSLACK, 1);
	usleep(100);
	sched_setaffinity(0, sizeof(second), &second);
	for (int i = 0; i < 3; i++) {
		s64 due = now_ns() + 1500000;

		usleep(1500);
		late += now_ns() - due > AT_ONCE_NS;
	}
	_exit(late);
}

/* Born on an idle CPU, it is taken to want half of one, which is more than the VM uses. */
static void test_new_host_task_wakes_on_time(void)
{
	cpu_set_t third = nth_cpu(2);
	int late = 0, status;
	struct slice_vm t;

	answer_work = 100;
	slice_vm_create(&t, 3, guest_halts, false);
	for (int i = 0; i < 3; i++)
		run_vcpu(t.vcpus[i]);
	start_on(&t, 1, work_half_the_time, NULL);
	sched_setaffinity(0, sizeof(third), &third);
	usleep(SETTLE_US);

	for (int round = 0; round < ROUNDS; round++) {
		waitpid(fork_on(2, count_late_wake_ups), &status, 0);
		late += WEXITSTATUS(status);
	}
	TEST_ASSERT(late <= 3 * ROUNDS / 10, "%d wake-ups of %d were late", late, 3 * ROUNDS);
	finish(&t);
}

static long throttled_us(const char *cgroup)
{
	char text[PATH_MAX];
	long us = -1;
	FILE *stat;

	snprintf(text, sizeof(text), "%s/cpu.stat", cgroup);
	stat = fopen(text, "r");
	while (stat && fgets(text, sizeof(text), stat))
		sscanf(text, "throttled_usec %ld", &us);
	TEST_ASSERT(us >= 0, "%s has no throttled time", cgroup);
	fclose(stat);
	return us;
}

/*
 * Interrupts that arrive while the vCPU waits are answered as one.  Answered one by
 * one they would take twice its limit, and the neighbour leaves it that much.
 */
static void test_server_near_its_limit_is_slowed_evenly(void)
{
	pid_t neighbour = start_party(0, (struct party){ "1" });
	const char *cgroup = join_party(1, 0, false);
	cpu_set_t first = nth_cpu(0);
	struct slice_vm t;
	s64 cost_ns;
	long stopped;

	answer_work = 200;
	start_guest(&t, guest_halts, run_vcpu);
	sched_setaffinity(0, sizeof(first), &first);
	prctl(PR_SET_TIMERSLACK, 1);
	cost_ns = -cpu_time_ns(t.threads[0]);
	for (int i = 0; i < 10; i++) {
		interrupt(&t);
		usleep(5000);
	}
	cost_ns = (cost_ns + cpu_time_ns(t.threads[0])) / 10;

	write_file(cgroup, "cpu.max", "22000 100000");
	stopped = -throttled_us(cgroup);
	for (s64 end = now_ns() + MEASURE_US * 1000LL; now_ns() < end;) {
		interrupt(&t);
		usleep(cost_ns * 9 / 4 / 1000);
	}
	stopped += throttled_us(cgroup);
	TEST_ASSERT(stopped < MEASURE_US / 4, "It was throttled for %ld us", stopped);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], wake_boosts_refused), "No refusal was counted");
	finish_guest(&t);
	end_parties(&neighbour, 1);
}

/* Its sibling spends the limit, so holding it back would gather no batch that saves any. */
static void test_vcpu_is_not_held_for_a_busy_sibling(void)
{
	pid_t neighbour = start_party(0, (struct party){ "1", .weight = 1 });
	const char *cgroup = join_party(1, 0, false);
	cpu_set_t first = nth_cpu(0);
	struct slice_vm t;
	int slow = 0;
	u64 *count;

	create_with_busy_sibling(&t);
	write_guest_global(t.vm, answer_work, 0);
	count = addr_gva2hva(t.vm, (unsigned long)&answers);
	for (int i = 0; i < 2; i++) {
		run_vcpu(t.vcpus[i]);
		start_on(&t, 1 + i, run_vcpu, t.vcpus[i]);
	}
	sched_setaffinity(0, sizeof(first), &first);
	write_file(cgroup, "cpu.max", "60000 100000");
	usleep(3 * SETTLE_US);
	for (int round = 0; round < 2 * ROUNDS; round++) {
		usleep(1000 + 13 * round);
		slow += time_answer(&t, interrupt, count) > AT_ONCE_NS;
	}
	TEST_ASSERT(slow < ROUNDS / 2, "%d answers of %d were slow", slow, 2 * ROUNDS);
	finish_guest(&t);
	end_parties(&neighbour, 1);
}

static const struct slice_case cases[] = {
	{ "woken_vcpu_runs_at_once", test_woken_vcpu_runs_at_once },
	{ "halting_vcpu_is_not_preempted", test_halting_vcpu_is_not_preempted },
	{ "io_thread_runs_at_once", test_io_thread_runs_at_once },
	{ "io_thread_leaves_a_vcpus_cpu", test_io_thread_leaves_a_vcpus_cpu },
	{ "woken_thread_takes_an_idle_cpu", test_woken_thread_takes_an_idle_cpu },
	{ "neighbours_turn_gives_way", test_neighbours_turn_gives_way },
	{ "host_task_wakes_on_time", test_host_task_wakes_on_time },
	{ "new_host_task_wakes_on_time", test_new_host_task_wakes_on_time },
	{ "server_near_its_limit_is_slowed_evenly", test_server_near_its_limit_is_slowed_evenly },
	{ "vcpu_is_not_held_for_a_busy_sibling", test_vcpu_is_not_held_for_a_busy_sibling },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
