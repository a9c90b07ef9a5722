// SPDX-License-Identifier: GPL-2.0-only
/*
 * Carries a thread's rseq slice request through to the host.
 *
 * The record names the running thread's control word by its physical address.
 * The host reads the request there, and answers in a bit of the "granted" byte
 * that rseq does not use, so the thread calls rseq_slice_yield() as it would
 * after a grant of ours.
 *
 * The host knows nothing of our page tables, so the page is pinned for as long
 * as the thread has extensions enabled.  It is then neither migrated, swapped,
 * merged nor shared with a child, and it outlives munmap(): whatever the process
 * does, the host writes only to a page that the process was free to write to.
 */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/pv_slice.h>
#include <linux/sched/signal.h>
#include <uapi/linux/rseq.h>

atomic_t pv_slice_user_threads;

static void pv_slice_user_publish(phys_addr_t word)
{
	guard(preempt)();
	current->pv_slice_user_word = word;
	this_cpu_write(pv_slice.user_word, word);
}

/* A pin holds the whole folio, so that is what is charged. */
static bool pv_slice_user_charge(struct mm_struct *mm, long pages)
{
	if (atomic64_add_return(pages, &mm->pinned_vm) <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT ||
	    has_capability_noaudit(current, CAP_IPC_LOCK))
		return true;

	atomic64_sub(pages, &mm->pinned_vm);
	return false;
}

/* If this fails, the thread still gets extensions from this kernel. */
static void pv_slice_user_pin(void)
{
	unsigned long address = (unsigned long)&current->rseq.usrptr->slice_ctrl;
	struct page *page;

	if (pin_user_pages_fast(address, 1, FOLL_WRITE | FOLL_LONGTERM, &page) != 1)
		return;

	if (!PageAnon(page) ||
	    !pv_slice_user_charge(current->mm, folio_nr_pages(page_folio(page)))) {
		unpin_user_page(page);
		return;
	}
	atomic_inc(&pv_slice_user_threads);
	pv_slice_user_publish(page_to_phys(page) + offset_in_page(address));
}

/* The current thread is leaving @mm, or no longer wants extensions. */
void pv_slice_user_release(struct mm_struct *mm)
{
	struct page *page;

	if (!current->pv_slice_user_word)
		return;

	page = phys_to_page(current->pv_slice_user_word);
	/* Only this CPU's record names the word, and the host reads it afresh. */
	pv_slice_user_publish(0);
	atomic_dec(&pv_slice_user_threads);
	atomic64_sub(folio_nr_pages(page_folio(page)), &mm->pinned_vm);
	unpin_user_pages_dirty_lock(&page, 1, true);
}

/* Follows a change of the current thread's rseq registration.  May sleep. */
void pv_slice_user_update(void)
{
	if (!current->rseq.slice.state.enabled)
		pv_slice_user_release(current->mm);
	else if (pv_slice_active() && !current->pv_slice_user_word)
		pv_slice_user_pin();
}

/* rseq_slice_yield(): the thread has left its section, and saw a grant. */
void pv_slice_user_yield(void)
{
	u16 *word;

	if (!current->pv_slice_user_word)
		return;

	/* A grant that comes between these two is given back by the second. */
	word = __va(current->pv_slice_user_word);
	WRITE_ONCE(*word, READ_ONCE(*word) & ~KVM_SLICE_USER_HOST_GRANT);

	guard(preempt)();
	if (this_cpu_read(pv_slice.granted))
		pv_slice_give_back();
}
