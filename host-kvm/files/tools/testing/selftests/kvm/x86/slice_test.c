// SPDX-License-Identifier: GPL-2.0-only
/* Paravirtual slice extension.  Needs kvm.slice_ns to be above zero, and two CPUs. */
#include <semaphore.h>

#include "slice.h"
#include "svm_util.h"
#include "vmx.h"

static void guest_not_exposed(void)
{
	u64 value;

	GUEST_ASSERT_EQ(rdmsr_safe(MSR_KVM_SLICE_ID, &value), GP_VECTOR);
	GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE, RECORD_GPA | KVM_SLICE_ENABLED), GP_VECTOR);
	GUEST_ASSERT_EQ(guest_slice_call(KVM_SLICE_GIVE_BACK), -KVM_ENOSYS);
	GUEST_DONE();
}

static void test_off_unless_exposed(void)
{
	struct slice_vm t;

	TEST_ASSERT(!kvm_cpu_has(X86_FEATURE_KVM_PV_SLICE),
		    "An unaware VMM would pass the feature on");
	slice_vm_create(&t, 1, guest_not_exposed, false);
	/* A VMM that restores every listed MSR must be able to. */
	vcpu_set_msr(t.vcpus[0], MSR_KVM_SLICE, 0);
	run_vcpu(t.vcpus[0]);
	kvm_vm_free(t.vm);
}

static void guest_msrs(void)
{
	const u64 good = RECORD_GPA | KVM_SLICE_ENABLED;
	int bit;

	GUEST_ASSERT_EQ(rdmsr(MSR_KVM_SLICE_ID), (u64)KVM_SLICE_MAGIC << 32 | KVM_SLICE_VERSION);
	GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE_ID, 0), GP_VECTOR);

	wrmsr(MSR_KVM_SLICE, good);
	for (bit = 1; bit < 6; bit++)
		GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE, good | BIT(bit)), GP_VECTOR);
	GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE, good + PAGE_SIZE), GP_VECTOR);
	GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE, ~KVM_SLICE_RESERVED), GP_VECTOR);
	GUEST_ASSERT_EQ(rdmsr(MSR_KVM_SLICE), good);

	GUEST_ASSERT_EQ(guest_slice_call(KVM_SLICE_GIVE_BACK), 0);
	GUEST_ASSERT_EQ(guest_slice_call(2), -KVM_EINVAL);
	GUEST_DONE();
}

static void test_msr_validation(void)
{
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_msrs, true);
	run_vcpu(t.vcpus[0]);
	kvm_vm_free(t.vm);
}

/* Holds a lock until it is granted an extension, and a little longer. */
static void guest_polite(int id)
{
	struct kvm_slice *record = guest_enable(id);

	while (!READ_ONCE(stop)) {
		WRITE_ONCE(record->depth, 1);
		while (!READ_ONCE(record->granted) && !READ_ONCE(stop))
			;
		guest_work(200);
		WRITE_ONCE(record->depth, 0);
		guest_slice_call(KVM_SLICE_GIVE_BACK);
		GUEST_ASSERT(!READ_ONCE(record->granted));
	}
	GUEST_DONE();
}

/* Never touches its record; the host side of the test fills it in. */
static void guest_passive(int id)
{
	guest_enable(id);
	guest_busy();
}

static struct kvm_vcpu *start_beside_hog(struct slice_vm *t, void *code, u32 depth)
{
	slice_vm_create(t, 1, code, true);
	t->records->depth = depth;
	start_on(t, 0, run_hog, NULL);
	start_on(t, 0, run_vcpu, t->vcpus[0]);
	return t->vcpus[0];
}

static void await_preemptions(struct kvm_vcpu *vcpu)
{
	u64 before = vcpu_get_stat(vcpu, preemption_reported);

	AWAIT(vcpu_get_stat(vcpu, preemption_reported) >= before + 10);
}

static void test_grant_is_given_back(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_polite, 0);

	AWAIT(vcpu_get_stat(vcpu, slice_returns) >= 20);
	finish(&t);
}

static void test_no_grant_outside_a_section(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);

	await_preemptions(vcpu);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, slice_requests), 0);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, holder_preemptions), 0);
	finish(&t);
}

static void test_grant_expires_and_backs_off(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 1);

	AWAIT(vcpu_get_stat(vcpu, slice_expiries) >= 5);
	AWAIT(vcpu_get_stat(vcpu, slice_refused_backoff) >= 20);
	stop_threads(&t);
	TEST_ASSERT(vcpu_get_stat(vcpu, holder_preemptions) >= 25,
		    "Expired and refused requests must count as holder preemptions");
	finish(&t);
}

/*
 * Runs @vcpu, or else a hog, whose short slice would keep the vCPU from getting
 * ahead.  With an equal one, whichever ran second would end every turn level.
 */
static void *run_with_a_long_slice(void *vcpu)
{
	struct urgency long_slice = {
		.size = sizeof(long_slice), .runtime = vcpu ? 30000000 : 40000000,
	};

	TEST_ASSERT_EQ(syscall(SYS_sched_setattr, 0, &long_slice, 0), 0);
	return vcpu ? run_vcpu(vcpu) : run_hog(NULL);
}

static void test_no_grant_far_ahead_of_the_share(void)
{
	struct slice_vm t;
	u64 refused = 0;

	/* Grants alone, since turns would keep it from getting that far. */
	write_file("/proc/self", "sched_slice", "1");

	/* The two can settle into runs that leave the vCPU level, so each round starts afresh. */
	for (int round = 0; round < 8 && refused < 2; round++) {
		slice_vm_create(&t, 1, guest_polite, true);
		start_on(&t, 0, run_with_a_long_slice, NULL);
		start_on(&t, 0, run_with_a_long_slice, t.vcpus[0]);
		usleep(200000);
		refused += vcpu_get_stat(t.vcpus[0], slice_refused_debt);
		finish(&t);
	}
	TEST_ASSERT(refused >= 2, "Only %llu grants were refused", (unsigned long long)refused);
}

static void test_no_grant_at_idle_priority(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);

	set_policy(t.threads[0], SCHED_IDLE);
	set_policy(t.threads[1], SCHED_IDLE);
	WRITE_ONCE(t.records->depth, 1);
	AWAIT(vcpu_get_stat(vcpu, slice_refused_policy) >= 5);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, slice_grants), 0);
	finish(&t);
}

#define SMRAM_GPA	0x1000000
#define SMRAM_SLOT	(1 << 16 | 1)
#define SMI_ENTRY	0x8000
#define SMI_LEAVE	0x10

static void test_no_grant_in_smm(void)
{
	/* 1: cmpb $0, %cs:SMI_ENTRY + SMI_LEAVE; je 1b; rsm */
	static const u8 code[] = { 0x2e, 0x80, 0x3e, 0x10, 0x80, 0x00, 0x74, 0xf8, 0x0f, 0xaa };
	struct slice_vm t;
	u8 *handler;

	SKIP_UNLESS(kvm_has_cap(KVM_CAP_X86_SMM), "KVM lacks SMM");
	slice_vm_create(&t, 1, guest_busy, true);
	vm_userspace_mem_region_add(t.vm, VM_MEM_SRC_ANONYMOUS, SMRAM_GPA, SMRAM_SLOT, 16, 0);
	handler = addr_gpa2hva(t.vm, SMRAM_GPA + SMI_ENTRY);
	memcpy(handler, code, sizeof(code));
	vcpu_set_msr(t.vcpus[0], MSR_IA32_SMBASE, SMRAM_GPA);
	vcpu_set_msr(t.vcpus[0], MSR_KVM_SLICE, RECORD_GPA | KVM_SLICE_ENABLED);
	vcpu_ioctl(t.vcpus[0], KVM_SMI, NULL);

	start_on(&t, 0, run_hog, NULL);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	await_preemptions(t.vcpus[0]);
	WRITE_ONCE(t.records->depth, 1);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_refused_mode) >= 5);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], slice_grants), 0);

	WRITE_ONCE(handler[SMI_LEAVE], 1);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_grants) > 0);
	finish(&t);
}

/* Zero until the nested guest runs; it ends at two. */
static int nested_stage;

static void guest_nested(void)
{
	WRITE_ONCE(nested_stage, 1);
	while (READ_ONCE(nested_stage) == 1)
		work_steps(1);
	if (host_cpu_is_intel)
		vmcall();
	else
		vmmcall();
}

static void guest_nests(void *pages)
{
	struct svm_test_data *svm = pages;

	guest_enable(0);
	if (host_cpu_is_intel) {
		GUEST_ASSERT(prepare_for_vmx_operation(pages) && load_vmcs(pages));
		prepare_vmcs(pages, guest_nested);
		GUEST_ASSERT(!vmlaunch());
	} else {
		generic_svm_setup(svm, guest_nested);
		run_guest(svm->vmcb, svm->vmcb_gpa);
	}
	guest_busy();
}

static void test_no_grant_in_a_nested_guest(void)
{
	struct slice_vm t;
	int *stage;
	u64 pages;

	SKIP_UNLESS(kvm_cpu_has(X86_FEATURE_SVM) || kvm_cpu_has(X86_FEATURE_VMX),
		    "guests cannot nest");
	slice_vm_create(&t, 1, guest_nests, true);
	if (host_cpu_is_intel)
		vcpu_alloc_vmx(t.vm, &pages);
	else
		vcpu_alloc_svm(t.vm, &pages);
	vcpu_args_set(t.vcpus[0], 1, pages);
	stage = addr_gva2hva(t.vm, (unsigned long)&nested_stage);

	start_on(&t, 0, run_hog, NULL);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	AWAIT(READ_ONCE(*stage));
	WRITE_ONCE(t.records->depth, 1);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_refused_mode) >= 5);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], slice_grants), 0);

	WRITE_ONCE(*stage, 2);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_grants) > 0);
	finish(&t);
}

static sem_t grant_seen;

static void *run_real_time(void *unused)
{
	set_policy(pthread_self(), SCHED_FIFO);
	while (!READ_ONCE(stop))
		sem_wait(&grant_seen);
	return NULL;
}

static void *run_grant_watcher(void *arg)
{
	struct kvm_slice *record = arg;
	u32 now, before = 0;

	for (; !READ_ONCE(stop); before = now) {
		work_steps(1);
		now = READ_ONCE(record->granted);
		if (now && !before)
			sem_post(&grant_seen);
	}
	sem_post(&grant_seen);
	return NULL;
}

static void test_real_time_task_ends_a_grant(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);

	sem_init(&grant_seen, 0, 0);
	start_on(&t, 0, run_real_time, NULL);
	start_on(&t, 1, run_grant_watcher, t.records);
	await_preemptions(vcpu);

	WRITE_ONCE(t.records->depth, 1);
	AWAIT(vcpu_get_stat(vcpu, slice_revoked) >= 5);
	finish(&t);
}

static void test_grant_dirties_the_page(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);
	unsigned long dirty;

	await_preemptions(vcpu);
	vm_mem_region_set_flags(t.vm, RECORD_SLOT, KVM_MEM_LOG_DIRTY_PAGES);
	await_preemptions(vcpu);
	kvm_vm_get_dirty_log(t.vm, RECORD_SLOT, &dirty);
	TEST_ASSERT_EQ(dirty, 0);

	WRITE_ONCE(t.records->depth, 1);
	AWAIT(vcpu_get_stat(vcpu, slice_expiries) >= 2);
	kvm_vm_get_dirty_log(t.vm, RECORD_SLOT, &dirty);
	TEST_ASSERT_EQ(dirty, 1);
	finish(&t);
}

static void expect_no_more_requests(struct kvm_vcpu *vcpu)
{
	u64 requests;

	await_preemptions(vcpu);
	requests = vcpu_get_stat(vcpu, slice_requests);
	await_preemptions(vcpu);
	TEST_ASSERT_EQ(vcpu_get_stat(vcpu, slice_requests), requests);
}

static void test_record_loses_its_memory(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 1);
	u64 requests;

	AWAIT(vcpu_get_stat(vcpu, slice_requests) > 0);
	vm_mem_region_move(t.vm, RECORD_SLOT, RECORD_GPA + 16 * PAGE_SIZE);
	expect_no_more_requests(vcpu);

	requests = vcpu_get_stat(vcpu, slice_requests);
	vm_mem_region_move(t.vm, RECORD_SLOT, RECORD_GPA);
	AWAIT(vcpu_get_stat(vcpu, slice_requests) > requests);

	TEST_ASSERT_EQ(mprotect(t.records, PAGE_SIZE, PROT_NONE), 0);
	expect_no_more_requests(vcpu);

	vm_mem_region_delete(t.vm, RECORD_SLOT);
	expect_no_more_requests(vcpu);
	finish(&t);
}

/* Is there a line after the heading? */
static bool has_swap(void)
{
	FILE *swaps = fopen("/proc/swaps", "r");
	char first;
	bool found;

	if (!swaps)
		return false;
	found = fscanf(swaps, "%*[^\n] %c", &first) == 1;
	fclose(swaps);
	return found;
}

static u64 pagemap_entry(void *page)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	u64 entry;

	TEST_ASSERT_EQ(pread(fd, &entry, sizeof(entry), (u64)page / PAGE_SIZE * sizeof(entry)),
		       sizeof(entry));
	close(fd);
	return entry;
}

static bool is_resident(void *page)
{
	return pagemap_entry(page) & BIT_ULL(63);
}

/* Is @page out already?  If not, tries to put it out. */
static bool swap_out(void *page)
{
	if (!is_resident(page))
		return true;

	/* This moves the page from some CPU's batch to the LRU, where reclaim looks. */
	write_file("/proc/sys/vm", "compact_memory", "1");
	madvise(page, PAGE_SIZE, MADV_PAGEOUT);
	return false;
}

static void test_record_is_swapped_out(void)
{
	struct kvm_vcpu *vcpu;
	struct slice_vm t;
	u64 requests;

	SKIP_UNLESS(has_swap(), "there is no swap");

	vcpu = start_beside_hog(&t, guest_passive, 1);
	AWAIT(vcpu_get_stat(vcpu, slice_requests) > 0);
	/* Answering a request that was read just before brings the page back. */
	AWAIT(swap_out(t.records));
	expect_no_more_requests(vcpu);
	TEST_ASSERT(!is_resident(t.records), "The scheduler faulted the page in");

	requests = vcpu_get_stat(vcpu, slice_requests);
	TEST_ASSERT_EQ(READ_ONCE(t.records->depth), 1);
	AWAIT(vcpu_get_stat(vcpu, slice_requests) > requests);
	finish(&t);
}

/* A thread that uses the rseq protocol, and its kernel's yield system call. */
static void guest_user_thread(int id)
{
	struct kvm_slice *record = guest_enable(id);
	u8 *word = (u8 *)RECORD_GPA + USER_WORD_OFFSET;

	WRITE_ONCE(record->user_word, (u64)word);
	while (!READ_ONCE(stop)) {
		WRITE_ONCE(word[0], 1);
		while (!READ_ONCE(word[1]) && !READ_ONCE(stop))
			;
		WRITE_ONCE(word[0], 0);
		GUEST_ASSERT(READ_ONCE(stop) || word[1] << 8 == KVM_SLICE_USER_HOST_GRANT);
		WRITE_ONCE(word[1], 0);
		guest_slice_call(KVM_SLICE_GIVE_BACK);
	}
	GUEST_DONE();
}

static void test_user_request_is_granted(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_user_thread, 0);

	AWAIT(vcpu_get_stat(vcpu, slice_returns) >= 20);
	TEST_ASSERT(vcpu_get_stat(vcpu, slice_user_grants) >= 20, "They were not counted");
	finish(&t);
}

static void test_user_request_has_the_same_bounds(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);
	u16 *word = (void *)t.records + USER_WORD_OFFSET;

	/* The guest kernel has made a grant of its own, which must not be touched. */
	*word = KVM_SLICE_USER_GUEST_GRANT;
	WRITE_ONCE(t.records->user_word, RECORD_GPA + USER_WORD_OFFSET);
	AWAIT(vcpu_get_stat(vcpu, slice_expiries) >= 5);
	AWAIT(vcpu_get_stat(vcpu, slice_refused_backoff) >= 10);
	AWAIT(vcpu_get_stat(vcpu, user_holder_preemptions) >= 15);
	TEST_ASSERT_EQ(READ_ONCE(*word), KVM_SLICE_USER_GUEST_GRANT);

	/* The host's own answer, left behind, is no request. */
	WRITE_ONCE(*word, KVM_SLICE_USER_HOST_GRANT);
	expect_no_more_requests(vcpu);
	finish(&t);
}

static void test_bad_user_word_is_ignored(void)
{
	const u64 rom = RECORD_GPA + 16 * PAGE_SIZE;
	const u64 words[] = {
		RECORD_GPA + PAGE_SIZE - 1, RECORD_GPA + PAGE_SIZE, rom, -2ULL,
	};
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_passive, 0);
	int i;

	vm_userspace_mem_region_add(t.vm, VM_MEM_SRC_ANONYMOUS, rom, RECORD_SLOT + 1, 1,
				    KVM_MEM_READONLY);
	*(u16 *)addr_gpa2hva(t.vm, rom) = 1;
	((u8 *)t.records)[PAGE_SIZE - 1] = 1;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		WRITE_ONCE(t.records->user_word, words[i]);
		await_preemptions(vcpu);
		TEST_ASSERT(!vcpu_get_stat(vcpu, slice_requests), "Read a request at %#llx",
			    (unsigned long long)words[i]);
	}
	finish(&t);
}

#define DEVICE_GPA	(RECORD_GPA + 16 * PAGE_SIZE)

static void guest_shuns_the_device(int id)
{
	GUEST_ASSERT_EQ(wrmsr_safe(MSR_KVM_SLICE, DEVICE_GPA | KVM_SLICE_ENABLED), GP_VECTOR);
	guest_passive(id);
}

/* /dev/mem maps the record's own page as a BAR would be, so the test can put a request there. */
static void test_device_memory_is_not_read(void)
{
	int mem = open("/dev/mem", O_RDWR);
	struct slice_vm t;
	u64 requests;
	void *device;

	slice_vm_create(&t, 1, guest_shuns_the_device, true);
	mlock(t.records, PAGE_SIZE);
	device = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, mem,
		      (pagemap_entry(t.records) & GENMASK_ULL(54, 0)) * PAGE_SIZE);
	SKIP_UNLESS(device != MAP_FAILED, "/dev/mem does not map RAM");
	vm_set_user_memory_region(t.vm, RECORD_SLOT + 1, 0, DEVICE_GPA, PAGE_SIZE, device);

	*(u16 *)(device + USER_WORD_OFFSET) = 1;
	t.records->user_word = DEVICE_GPA + USER_WORD_OFFSET;
	start_on(&t, 0, run_hog, NULL);
	start_on(&t, 0, run_vcpu, t.vcpus[0]);
	await_preemptions(t.vcpus[0]);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], slice_requests), 0);

	WRITE_ONCE(t.records->user_word, RECORD_GPA + USER_WORD_OFFSET);
	AWAIT(vcpu_get_stat(t.vcpus[0], slice_requests) > 0);

	/* The VMM maps the device into a memslot that was RAM when it was made. */
	WRITE_ONCE(t.records->user_word, 0);
	vm_userspace_mem_region_add(t.vm, VM_MEM_SRC_ANONYMOUS, DEVICE_GPA + PAGE_SIZE,
				    RECORD_SLOT + 2, 1, 0);
	device = mmap(addr_gpa2hva(t.vm, DEVICE_GPA + PAGE_SIZE), PAGE_SIZE,
		      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, mem,
		      (pagemap_entry(t.records) & GENMASK_ULL(54, 0)) * PAGE_SIZE);
	TEST_ASSERT(device != MAP_FAILED, "Cannot map the device over RAM");
	WRITE_ONCE(t.records->user_word, DEVICE_GPA + PAGE_SIZE + USER_WORD_OFFSET);
	await_preemptions(t.vcpus[0]);
	requests = vcpu_get_stat(t.vcpus[0], slice_requests);
	await_preemptions(t.vcpus[0]);
	TEST_ASSERT_EQ(vcpu_get_stat(t.vcpus[0], slice_requests), requests);
	finish(&t);
}

static void guest_reuses_the_page(int id)
{
	struct kvm_slice *record = guest_enable(id);

	WRITE_ONCE(record->depth, 1);
	while (!READ_ONCE(record->granted) && !READ_ONCE(stop))
		;
	wrmsr(MSR_KVM_SLICE, 0);
	GUEST_ASSERT(!READ_ONCE(record->granted));

	WRITE_ONCE(record->granted, 0xabcd);
	while (!READ_ONCE(stop))
		GUEST_ASSERT_EQ(READ_ONCE(record->granted), 0xabcd);
	GUEST_DONE();
}

static void test_disabled_record_is_left_alone(void)
{
	struct slice_vm t;
	struct kvm_vcpu *vcpu = start_beside_hog(&t, guest_reuses_the_page, 0);

	AWAIT(READ_ONCE(t.records->granted) == 0xabcd);
	expect_no_more_requests(vcpu);
	finish(&t);
}

static void guest_migrates(int id)
{
	struct kvm_slice *record = guest_enable(id);

	GUEST_SYNC(0);
	GUEST_ASSERT_EQ(rdmsr(MSR_KVM_SLICE), RECORD_GPA | KVM_SLICE_ENABLED);
	GUEST_ASSERT(!READ_ONCE(record->granted));
	GUEST_DONE();
}

static void test_grant_does_not_migrate(void)
{
	struct kvm_x86_state *state;
	struct kvm_vcpu *vcpu;
	struct slice_vm t;

	slice_vm_create(&t, 1, guest_migrates, true);
	run_vcpu(t.vcpus[0]);
	state = vcpu_save_state(t.vcpus[0]);
	kvm_vm_release(t.vm);

	t.records->granted = 1;
	vcpu = vm_recreate_with_one_vcpu(t.vm);
	vcpu_set_cpuid_feature(vcpu, X86_FEATURE_KVM_PV_SLICE);
	vcpu_load_state(vcpu, state);
	run_vcpu(vcpu);

	kvm_x86_state_cleanup(state);
	kvm_vm_free(t.vm);
}

static const struct slice_case cases[] = {
	{ "off_unless_exposed", test_off_unless_exposed },
	{ "msr_validation", test_msr_validation },
	{ "grant_is_given_back", test_grant_is_given_back },
	{ "no_grant_outside_a_section", test_no_grant_outside_a_section },
	{ "grant_expires_and_backs_off", test_grant_expires_and_backs_off },
	{ "no_grant_far_ahead_of_the_share", test_no_grant_far_ahead_of_the_share },
	{ "no_grant_at_idle_priority", test_no_grant_at_idle_priority },
	{ "no_grant_in_smm", test_no_grant_in_smm },
	{ "no_grant_in_a_nested_guest", test_no_grant_in_a_nested_guest },
	{ "real_time_task_ends_a_grant", test_real_time_task_ends_a_grant },
	{ "grant_dirties_the_page", test_grant_dirties_the_page },
	{ "record_loses_its_memory", test_record_loses_its_memory },
	{ "record_is_swapped_out", test_record_is_swapped_out },
	{ "user_request_is_granted", test_user_request_is_granted },
	{ "user_request_has_the_same_bounds", test_user_request_has_the_same_bounds },
	{ "bad_user_word_is_ignored", test_bad_user_word_is_ignored },
	{ "device_memory_is_not_read", test_device_memory_is_not_read },
	{ "disabled_record_is_left_alone", test_disabled_record_is_left_alone },
	{ "grant_does_not_migrate", test_grant_does_not_migrate },
};

int main(int argc, char **argv)
{
	return slice_main(argc, argv, cases, ARRAY_SIZE(cases));
}
