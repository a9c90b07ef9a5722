// SPDX-License-Identifier: GPL-2.0-only
/* /proc/PID/sched_slice.  Needs every switch on, PAUSE exits, two CPUs, root and no other VM. */
#include "slice.h"

#define PARAMETERS	"/sys/module/kvm/parameters"

static void choose(const char *text)
{
	write_file("/proc/self", "sched_slice", text);
}

/* Returns the error, or zero. */
static int try_to_choose(const char *text)
{
	int fd = open("/proc/self/sched_slice", O_WRONLY);
	int err = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

	close(fd);
	errno = 0;
	return err;
}

static void expect_file(const char *policy, unsigned int effective)
{
	int fd = open("/proc/self/sched_slice", O_RDONLY);
	char got[64] = {}, wanted[64];

	snprintf(wanted, sizeof(wanted), "policy %s\neffective 0x%02x\n", policy, effective);
	TEST_ASSERT(read(fd, got, sizeof(got) - 1) > 0 && !strcmp(got, wanted),
		    "Read\n%swhere it should be\n%s", got, wanted);
	close(fd);
}

static void guest_holds_and_spins(int id)
{
	WRITE_ONCE(guest_enable(id)->depth, 1);
	while (!id && !READ_ONCE(stop))
		asm volatile("pause");
	guest_busy();
}

/* vCPU 0 waits for vCPU 1, which holds a lock and shares its CPU with a hog. */
static struct kvm_vcpu *start_waiting(struct slice_vm *t)
{
	slice_vm_create(t, 2, guest_holds_and_spins, true);
	start_on(t, 1, run_hog, NULL);
	for (int i = 0; i < 2; i++)
		start_on(t, i, run_vcpu, t->vcpus[i]);
	return t->vcpus[1];
}

static void expect_mechanisms(struct kvm_vcpu *vcpu, bool grants, bool yield)
{
	u64 requests, borrowed;

	usleep(10000);
	requests = vcpu_get_stat(vcpu, slice_requests);
	borrowed = vcpu_get_stat(vcpu, borrowed_runs);
	usleep(100000);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, slice_requests) > requests, grants);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, borrowed_runs) > borrowed, yield);
}

static void test_choice_acts_on_a_running_vm(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_waiting(&t);

	expect_mechanisms(vcpu, true, true);
	expect_file("default", 0x1f);
	choose("0");
	expect_mechanisms(vcpu, false, false);
	choose("1");
	expect_mechanisms(vcpu, true, false);
	choose("0x02\n");
	expect_file("0x02", 0x02);
	expect_mechanisms(vcpu, false, true);
	choose("default\n");
	expect_mechanisms(vcpu, true, true);
	finish(&t);
}

static void guest_ends(void)
{
	GUEST_DONE();
}

static void run_small_vm(struct slice_vm *t)
{
	slice_vm_create(t, 1, guest_ends, false);
	run_vcpu(t->vcpus[0]);
}

static void test_vcpu_counts_once_it_has_run(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_ends, false);
	expect_file("default", 0);
	run_vcpu(t.vcpus[0]);
	expect_file("default", 0x1f);
	kvm_vm_free(t.vm);
}

static void expect_grants_alone(void)
{
	struct slice_vm t;

	run_small_vm(&t);
	expect_file("0x01", 0x01);
}

static void test_child_inherits_the_choice(void)
{
	int status;

	choose("1");
	waitpid(fork_on(0, expect_grants_alone), &status, 0);
	TEST_ASSERT_EQ(status, 0);
}

static void test_choice_beats_the_default_but_not_a_switch(void)
{
	struct slice_vm t;

	expect_file("default", 0);
	run_small_vm(&t);
	write_file(PARAMETERS, "default_policy", "0");
	expect_file("default", 0);
	choose("0x1f");
	expect_file("0x1f", 0x1f);
	write_file(PARAMETERS, "default_policy", "31");

	write_file(PARAMETERS, "ranked_yield", "N");
	expect_file("0x1f", 0x01);
	write_file(PARAMETERS, "ranked_yield", "Y");

	/* Co-start and spreading need ranked yield. */
	choose("0x1c");
	expect_file("0x1c", 0x04);
	kvm_vm_free(t.vm);
}

static void test_only_the_operator_chooses(void)
{
	static const char * const nonsense[] = { "0x20", "-1", "on", "1 2", "defaults" };

	for (int i = 0; i < ARRAY_SIZE(nonsense); i++)
		TEST_ASSERT_EQ(try_to_choose(nonsense[i]), EINVAL);

	/* The file is then our own. */
	TEST_ASSERT_EQ(setuid(65534), 0);
	prctl(PR_SET_DUMPABLE, 1);
	TEST_ASSERT_EQ(try_to_choose("0"), EPERM);
	expect_file("default", 0);
}

static bool hooks_are_in(void)
{
	int fd = open("/sys/kernel/debug/sched_slice_used", O_RDONLY);
	char digit;

	SKIP_UNLESS(fd >= 0, "there is no debugfs");
	TEST_ASSERT_EQ(read(fd, &digit, 1), 1);
	close(fd);
	return digit == '1';
}

static void use_hooks(void)
{
	struct slice_vm t;

	run_small_vm(&t);
	TEST_ASSERT(hooks_are_in(), "They are out though a VM needs them");
	choose("0");
	TEST_ASSERT(!hooks_are_in(), "They are in for a VM that gets nothing");
	choose("default");
}

static void test_hooks_are_in_only_while_a_vm_uses_them(void)
{
	int status;

	TEST_ASSERT(!hooks_are_in(), "They are in without a VM");
	waitpid(fork_on(0, use_hooks), &status, 0);
	TEST_ASSERT_EQ(status, 0);
	AWAIT(!hooks_are_in());
}

/* Each round patches the scheduler's hooks out and in again. */
static void test_hooks_come_and_go_under_load(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_waiting(&t);

	for (int round = 0; round < 15; round++) {
		choose("0");
		choose("default");
		usleep(2000 + 300 * round);
	}
	expect_mechanisms(vcpu, true, true);
	finish(&t);
}

static const struct slice_case cases[] = {
	{ "choice_acts_on_a_running_vm", test_choice_acts_on_a_running_vm },
	{ "vcpu_counts_once_it_has_run", test_vcpu_counts_once_it_has_run },
	{ "child_inherits_the_choice", test_child_inherits_the_choice },
	{ "choice_beats_the_default_but_not_a_switch",
	  test_choice_beats_the_default_but_not_a_switch },
	{ "only_the_operator_chooses", test_only_the_operator_chooses },
	{ "hooks_are_in_only_while_a_vm_uses_them", test_hooks_are_in_only_while_a_vm_uses_them },
	{ "hooks_come_and_go_under_load", test_hooks_come_and_go_under_load },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
