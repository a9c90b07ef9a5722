/* SPDX-License-Identifier: GPL-2.0-only */
/* A guest on the second CPU that answers interrupts, and a clock on its answers. */
#ifndef SELFTEST_KVM_SLICE_WAKE_H
#define SELFTEST_KVM_SLICE_WAKE_H

#include "apic.h"
#include "slice.h"

#define TEST_VECTOR	0x80

#define ROUNDS		40
/* Far less than a slice, and more than an emulated host's context switch. */
#define AT_ONCE_NS	300000

static u64 answers;
/* In hundreds of instructions. */
static int answer_work = 2000;

static inline s64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* A thread that never used what it is owed would be picked at once anyway. */
static inline void answer(void)
{
	WRITE_ONCE(answers, answers + 1);
	work_steps(READ_ONCE(answer_work));
}

static inline void guest_interrupt(struct ex_regs *regs)
{
	answer();
	x2apic_write_reg(APIC_EOI, 0);
}

static inline void guest_halts(void)
{
	x2apic_enable();
	GUEST_SYNC(0);
	while (!READ_ONCE(stop))
		asm volatile("sti; hlt; cli");
	GUEST_DONE();
}

static inline void guest_computes(void)
{
	x2apic_enable();
	GUEST_SYNC(0);
	sti();
	guest_busy();
}

static inline void interrupt(struct slice_vm *t)
{
	struct kvm_msi msi = { .address_lo = APIC_DEFAULT_GPA, .data = TEST_VECTOR };

	TEST_ASSERT_EQ(__vm_ioctl(t->vm, KVM_SIGNAL_MSI, &msi), 1);
}

static inline void start_guest(struct slice_vm *t, void *code, void *(*run)(void *))
{
	slice_vm_create(t, 1, code, false);
	vm_install_exception_handler(t->vm, TEST_VECTOR, guest_interrupt);
	sync_global_to_guest(t->vm, answer_work);
	run_vcpu(t->vcpus[0]);
	start_on(t, 1, run, t->vcpus[0]);
}

static inline void finish_guest(struct slice_vm *t)
{
	WRITE_ONCE(stop, true);
	sync_global_to_guest(t->vm, stop);
	interrupt(t);
	finish(t);
}

/* How long it takes from calling @ask until @count changes. */
static inline s64 time_answer(struct slice_vm *t, void (*ask)(struct slice_vm *), u64 *count)
{
	u64 before = READ_ONCE(*count);
	s64 asked = now_ns();

	ask(t);
	while (READ_ONCE(*count) == before)
		guest_work(100);
	return now_ns() - asked;
}

/* Calls @ask at odd moments, beside up to two hogs, and times each change of @count. */
static inline void expect_answers_beside(int nr_hogs, struct slice_vm *t,
					 void (*ask)(struct slice_vm *), u64 *count, s64 limit_ns)
{
	cpu_set_t all, first = nth_cpu(0);
	int round, slow = 0;
	pid_t hogs[2];

	for (int i = 0; i < nr_hogs; i++)
		hogs[i] = fork_on(1, burn);
	sched_getaffinity(0, sizeof(all), &all);
	sched_setaffinity(0, sizeof(first), &first);
	for (round = 0; round < ROUNDS; round++) {
		usleep(5000 + 97 * round);
		slow += time_answer(t, ask, count) > limit_ns;
	}
	sched_setaffinity(0, sizeof(all), &all);
	for (int i = 0; i < nr_hogs; i++)
		end_process(hogs[i]);
	TEST_ASSERT(slow <= ROUNDS / 10, "%d answers of %d were slow", slow, ROUNDS);
}

static inline void expect_guest_to_answer_at_once(void *code, void *(*run)(void *))
{
	struct slice_vm t;

	start_guest(&t, code, run);
	expect_answers_beside(2, &t, interrupt, addr_gva2hva(t.vm, (unsigned long)&answers),
			      AT_ONCE_NS);
	TEST_ASSERT(vcpu_get_stat(t.vcpus[0], wake_boosts), "No boost was counted");
	finish_guest(&t);
}

#endif /* SELFTEST_KVM_SLICE_WAKE_H */
