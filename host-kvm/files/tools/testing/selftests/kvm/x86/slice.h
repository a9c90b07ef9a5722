/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the mechanisms in kernel/sched/slice.c share. */
#ifndef SELFTEST_KVM_SLICE_H
#define SELFTEST_KVM_SLICE_H

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <asm/kvm_slice.h>
#include <linux/kvm_para.h>

#include "kvm_util.h"
#include "processor.h"
#include "test_util.h"

#define X86_FEATURE_KVM_PV_SLICE \
	KVM_X86_CPU_FEATURE(0x40000001, 0, EAX, KVM_FEATURE_PV_SLICE)

/* One page of records, in a memslot of its own, mapped at its own address. */
#define RECORD_SLOT	10
#define RECORD_GPA	0xc0000000ULL

#define CGROUP_ROOT	"/sys/fs/cgroup"

#define MAX_VCPUS	256
#define MAX_THREADS	8
#define CASE_TIMEOUT_S	15

/* Where that page has room for a thread's control word. */
#define USER_WORD_OFFSET	0x800

/* Set by the host in the guest's copy, and in its own, to end all loops. */
static bool stop;

/* The CPUs that the test may use. */
static int cpu_numbers[CPU_SETSIZE], nr_cpus;

/* Each case is a process.  One that cannot run here says why, in a shared page. */
static const char **skipped;

#define SKIP_UNLESS(condition, why)	\
do {					\
	if (!(condition)) {		\
		*skipped = (why);	\
		_exit(KSFT_SKIP);	\
	}				\
} while (0)

struct slice_vm {
	struct kvm_vm *vm;
	struct kvm_vcpu *vcpus[MAX_VCPUS];
	struct kvm_slice *records;
	pthread_t threads[MAX_THREADS];
	int nr_threads;
};

/* The start of struct sched_attr, which not every libc declares. */
struct urgency {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 runtime, deadline, period;
};

struct slice_case {
	const char *name;
	void (*run)(void);
};

static inline struct kvm_slice *guest_record(int id)
{
	return (struct kvm_slice *)RECORD_GPA + id;
}

static inline struct kvm_slice *guest_enable(int id)
{
	wrmsr(MSR_KVM_SLICE, (u64)guest_record(id) | KVM_SLICE_ENABLED);
	return guest_record(id);
}

static inline u64 guest_slice_call(u64 op)
{
	return kvm_hypercall(KVM_HC_SLICE, op, 0, 0, 0);
}

/* Spins without PAUSE, which would exit. */
static inline void guest_work(int rounds)
{
	while (rounds--)
		asm volatile("nop");
}

/* An emulator runs this much faster than a tight loop. */
static inline void work_steps(int steps)
{
	while (steps--)
		asm volatile(".rept 100; nop; .endr");
}

static inline void burn(void)
{
	while (!READ_ONCE(stop))
		work_steps(1);
}

static inline void guest_busy(void)
{
	burn();
	GUEST_DONE();
}

static inline void slice_vm_create(struct slice_vm *t, int nr_vcpus, void *code, bool expose)
{
	int i;

	memset(t, 0, sizeof(*t));
	WRITE_ONCE(stop, false);
	t->vm = vm_create_with_vcpus(nr_vcpus, code, t->vcpus);
	vm_userspace_mem_region_add(t->vm, VM_MEM_SRC_ANONYMOUS, RECORD_GPA, RECORD_SLOT, 1, 0);
	virt_map(t->vm, RECORD_GPA, RECORD_GPA, 1);
	t->records = addr_gpa2hva(t->vm, RECORD_GPA);
	memset(t->records, 0, PAGE_SIZE);

	for (i = 0; i < nr_vcpus; i++) {
		vcpu_args_set(t->vcpus[i], 1, i);
		if (expose)
			vcpu_set_cpuid_feature(t->vcpus[i], X86_FEATURE_KVM_PV_SLICE);
	}
}

/* Runs to the guest's next GUEST_SYNC() or GUEST_DONE(). */
static inline void *run_vcpu(void *vcpu)
{
	struct ucall uc;

	vcpu_run(vcpu);
	if (get_ucall(vcpu, &uc) == UCALL_ABORT)
		REPORT_GUEST_ASSERT(uc);
	TEST_ASSERT(uc.cmd == UCALL_DONE || uc.cmd == UCALL_SYNC, "Unexpected exit");
	return NULL;
}

static inline void *run_hog(void *unused)
{
	burn();
	return NULL;
}

static inline int nth_cpu_number(int nth)
{
	SKIP_UNLESS(nth < nr_cpus, "too few CPUs");
	return cpu_numbers[nth];
}

static inline cpu_set_t nth_cpu(int nth)
{
	int cpu = nth_cpu_number(nth);
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return one;
}

static inline pthread_t start_on(struct slice_vm *t, int nth, void *(*fn)(void *), void *arg)
{
	pthread_t *thread = &t->threads[t->nr_threads++];
	cpu_set_t one = nth_cpu(nth);
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(one), &one);
	TEST_ASSERT_EQ(pthread_create(thread, &attr, fn, arg), 0);
	pthread_attr_destroy(&attr);
	return *thread;
}

/* Runs @vcpu in a new thread, and waits for that to end. */
static inline void run_vcpu_on(struct slice_vm *t, int nth, struct kvm_vcpu *vcpu)
{
	pthread_join(start_on(t, nth, run_vcpu, vcpu), NULL);
	t->nr_threads--;
}

/* Runs @fn in a process of its own, which shares nothing with our VM's. */
static inline pid_t fork_on(int nth, void (*fn)(void))
{
	cpu_set_t one = nth_cpu(nth);
	pid_t child = fork();

	TEST_ASSERT(child >= 0, "Cannot fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sched_setaffinity(0, sizeof(one), &one);
		WRITE_ONCE(stop, false);
		fn();
		_exit(0);
	}
	/* Both do, so that it holds whichever goes on first. */
	sched_setaffinity(child, sizeof(one), &one);
	return child;
}

static inline void set_policy(pthread_t thread, int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	SKIP_UNLESS(!pthread_setschedparam(thread, policy, &param), "needs CAP_SYS_NICE");
}

static inline void end_process(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static inline s64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_to_ns(now);
}

static inline s64 cpu_time_ns(pthread_t thread)
{
	clockid_t clock;

	pthread_getcpuclockid(thread, &clock);
	return clock_ns(clock);
}

static inline void stop_threads(struct slice_vm *t)
{
	WRITE_ONCE(stop, true);
	sync_global_to_guest(t->vm, stop);
	while (t->nr_threads)
		pthread_join(t->threads[--t->nr_threads], NULL);
}

static inline void finish(struct slice_vm *t)
{
	stop_threads(t);
	kvm_vm_free(t->vm);
}

static inline void write_file(const char *folder, const char *name, const char *text)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	fd = open(path, O_WRONLY);
	TEST_ASSERT(fd >= 0 && write(fd, text, strlen(text)) > 0,
		    "Cannot write %s to %s", text, path);
	close(fd);
}

/* Lets everything run until @condition holds, which must be within two seconds. */
#define AWAIT(condition)						\
do {									\
	int tries_ = 200;						\
									\
	while (!(condition) && --tries_)				\
		usleep(10000);						\
	TEST_ASSERT(tries_, "Gave up waiting for %s", #condition);	\
} while (0)

static inline void slice_run_case(const struct slice_case *c)
{
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child) {
		alarm(CASE_TIMEOUT_S);
		SKIP_UNLESS(kvm_has_cap(KVM_CAP_X86_PV_SLICE), "KVM lacks the feature");
		c->run();
		exit(KSFT_PASS);
	}

	TEST_ASSERT_EQ(waitpid(child, &status, 0), child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP)
		ksft_test_result_code(KSFT_SKIP, c->name, "%s", *skipped ?: "");
	else
		ksft_test_result(!status, "%s\n", c->name);
	*skipped = NULL;
}

/* Runs the cases that the command line names, or all.  Only passes make a pass. */
static inline int slice_main(int argc, char **argv, const struct slice_case *cases, int nr_cases)
{
	cpu_set_t allowed;
	int i, j;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (i = 0; i < CPU_SETSIZE; i++) {
		if (CPU_ISSET(i, &allowed))
			cpu_numbers[nr_cpus++] = i;
	}
	skipped = mmap(NULL, sizeof(*skipped), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ksft_print_header();
	ksft_set_plan(argc > 1 ? argc - 1 : nr_cases);
	for (i = 0; argc == 1 && i < nr_cases; i++)
		slice_run_case(&cases[i]);
	for (j = 1; j < argc; j++) {
		for (i = 0; i < nr_cases && strcmp(argv[j], cases[i].name); i++)
			;
		if (i == nr_cases)
			ksft_exit_fail_msg("There is no case %s\n", argv[j]);
		slice_run_case(&cases[i]);
	}

	ksft_print_cnts();
	if (ksft_get_fail_cnt())
		return KSFT_FAIL;
	return ksft_get_xskip_cnt() ? KSFT_SKIP : KSFT_PASS;
}

#endif /* SELFTEST_KVM_SLICE_H */
