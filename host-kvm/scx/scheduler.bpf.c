// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sched_ext scheduler for hosts with more vCPUs than CPUs.
 *
 * On such a host a vCPU that has work waits out a neighbour's slice, and the vCPUs
 * of one VM run at different times and spin for each other.  This scheduler follows
 * the rule of slice_rule.h, as our patched kernel does: each CPU runs the VM that
 * has lately used least, in an order that is fixed for a turn.
 *
 * Take a mostly idle web server and two busy VMs, each with a vCPU on both CPUs:
 *
 *		  turn 1                   turn 2
 *	CPU 0	| batch  | web | batch   | build                 |
 *	CPU 1	| batch                  | build   | web | build |
 *
 * The server is first in the order, so it runs as it wakes.  The other two take
 * turns at being second, so each one's vCPUs run together.
 *
 * It schedules every normal task of the host, so it also does the fair class's job:
 *
 *	share.h, clock.h	how much each thread is due
 *	groups.h		cgroups' weights
 *	limits.h, parking.h	their limits
 *	vms.h, order.h		the rule
 *	borrow.h		who runs in place of a vCPU that spins
 *	placement.h		which CPU
 *
 * It does not run beside core scheduling, and the kernel's automatic NUMA balancing
 * pauses while it is loaded.  When a CPU comes or goes, the kernel unloads it and
 * its loader starts it again.
 */
#include "borrow.h"
#include "placement.h"

char LICENSE[] SEC("license") = "GPL";

#define OP(name, ...)	SEC("struct_ops/" #name) BPF_PROG(name, ##__VA_ARGS__)

/* @t, which has joined @cpu's clock, has that CPU from now on. */
__apart int begin_run(struct thread *t, u32 pid, u32 cpu, u64 now)
{
	struct candidate first = {};
	struct cpu *c = cpu_of(cpu);

	if (!t || !c)
		return 0;

	t->yielded = false;
	start_clock(t, now);
	describe(t, pid, now, &first);
	c->first = first;
	if (!first.limited && !first.idle && first.rule.wants > FILLING_WANTS)
		c->filled_until = FOR_EVER;
	c->ends = now < c->borrowed_until ? c->borrowed_until : now + turn_left(now);
	if (first.limited)
		decide_by(cpu, slot_end(now), now);
	if (c->threads > 1)
		decide_by(cpu, c->ends, now);
	if (c->release_at)
		decide_by(cpu, c->release_at, now);
	return 0;
}

s32 OP(on_select_cpu, struct task_struct *p, s32 last, u64 flags)
{
	struct thread *t = thread_of(p);
	bool idle = false;
	s32 cpu;

	/* With that hint the kernel prefers the waker's CPU to an idle one, and both then wait. */
	cpu = scx_bpf_select_cpu_dfl(p, last, flags & ~SCX_WAKE_SYNC, &idle);
	return idle || !t ? cpu : least_crowded(p, t, last, bpf_ktime_get_ns());
}

/* @t has woken on @cpu, where another thread runs.  Returns whether it takes over. */
__apart bool wake_beside(struct thread *t, u32 pid, u32 cpu, u64 now)
{
	struct candidate waker = {};
	struct cpu *c = cpu_of(cpu);
	bool stranger, first;

	if (!t || !c)
		return false;

	describe(t, pid, now, &waker);
	first = preempts(c, cpu, t, &waker, now);
	stranger = c->first.rule.vm != t->vm;
	if (stranger && t->vm && (t->policy & SCX_WAKE_BOOST) && (first || t->vcpu))
		count(t->vm, !first ? SCX_WAKE_BOOSTS_REFUSED :
			     t->vcpu ? SCX_WAKE_BOOSTS : SCX_IO_THREAD_BOOSTS, 1);
	if (!first)
		return false;

	if (stranger)
		pay_for_switch(c, t);
	waker.rule.running = true;
	c->first = waker;
	c->borrowed_until = 0;
	return true;
}

void OP(on_enqueue, struct task_struct *p, u64 flags)
{
	u32 cpu = scx_bpf_task_cpu(p), parking;
	const struct rq *rq = rq_of(cpu);
	struct thread *t = thread_of(p);
	struct cpu *c = cpu_of(cpu);
	u64 now = bpf_ktime_get_ns();
	bool woke = flags & SCX_ENQ_WAKEUP, chosen, stays;
	s32 other;

	if (!t || !c || !rq) {
		insert_to_run(p, 0);
		return;
	}

	if (woke) {
		t->since = now;
		t->woke_at = t->used;
		t->woke_in = turn_at(now);
		t->ran_in = 0;
	}
	unpark(t, now);
	renew(p, t, now);
	hurry_rcu_reader(p, t, now);
	parking = t->limited && !(p->flags & PF_EXITING) ? parking_ns(t, now) : 0;
	if (parking) {
		park(t, cpu, now + parking, now);
		insert_sorted(p, PARKED(cpu), now + parking);
		return;
	}

	/* The CPU has chosen a thread that it has not yet switched to. */
	chosen = rq->scx.local_dsq.nr;
	join_clock(t, cpu, c->threads > (t->cpu == cpu) && is_lent(t, cpu, now), now);
	if (woke && c->threads == 1 && !chosen && rq->curr == rq->idle) {
		insert_to_run(p, 0);
		return;
	}
	if (woke && c->first.pid && wake_beside(t, p->pid, cpu, now)) {
		if (!chosen) {
			insert_to_run(p, SCX_ENQ_PREEMPT);
			return;
		}
		c->overtaken = true;
	} else if (woke && chosen && !c->first.pid) {
		c->overtaken = wants_of(t) < RULE_ONE / RULE_LENT_WEIGHT;
	}

	/*
	 * This program itself counts once in the present task's migration_disabled.  Later
	 * kernels keep a task that may not migrate from coming here at all.
	 */
	stays = woke || (flags & SCX_ENQ_LAST) || rq->curr == rq->idle ||
		p->migration_disabled > (p == bpf_get_current_task_btf());
	/* One that a waker has preempted will mostly run again soon, so it does not go far. */
	other = stays ? NO_CPU : better_cpu(p, t, cpu, !c->first.pid, now);
	if (other >= 0) {
		join_clock(t, other, false, now);
		insert_sorted(p, WAITING(other), t->vtime);
		scx_bpf_kick_cpu(other, SCX_KICK_PREEMPT);
		return;
	}

	insert_sorted(p, WAITING(cpu), t->vtime);
	if (c->ends <= now)
		c->ends = now + turn_left(now);
	decide_by(cpu, c->ends, now);
	if (!c->first.pid && !chosen)
		scx_bpf_kick_cpu(cpu, 0);
}

/*
 * Considers the threads that wait for @cpu, and parks those that are over their limit.
 * Returns the one to which a sibling has yielded, if it may borrow a run.
 */
__apart u32 consider_waiting(u32 cpu, u64 now)
{
	struct cpu *c = cpu_of(cpu);
	struct task_struct *p;
	struct thread *t;
	u32 parking;

	if (!c)
		return 0;

	c->seen = 0;
	for_each_queued(p, it, WAITING(cpu)) {
		t = thread_of(p);
		if (!t)
			continue;
		parking = t->limited && scx_bpf_task_cpu(p) == cpu ? parking_ns(t, now) : 0;
		if (parking) {
			park(t, cpu, now + parking, now);
			move_sorted(it, p, PARKED(cpu), now + parking);
			continue;
		}
		if (p->pid == c->wanted)
			return p->pid;
		consider(cpu, t, p->pid, now);
		/* Among the host's own tasks, the one that is owed most is enough. */
		if (++c->seen >= (c->vm_threads || c->threads <= 4 ? RULE_MAX_TASKS : 1))
			break;
	}
	return 0;
}

__apart bool run_waiting(u32 cpu, u32 pid)
{
	struct task_struct *p;

	for_each_queued(p, it, WAITING(cpu)) {
		if (p->pid == pid)
			return move_to_run(it, p);
	}
	return false;
}

void OP(on_dispatch, s32 cpu, struct task_struct *prev)
{
	const struct rq *rq = rq_of(cpu);
	struct cpu *c = cpu_of(cpu);
	u64 now = bpf_ktime_get_ns();
	struct thread *t = NULL;
	u32 next = 0;
	s32 asker;

	if (!c)
		return;

	/* From here on, @t is the thread that had the CPU, if it may keep it. */
	if (prev && (prev->scx.flags & SCX_TASK_QUEUED))
		t = thread_of(prev);
	if (t) {
		stop_clock(t, prev->se.sum_exec_runtime, now);
		renew(prev, t, now);
		c->first.pid = 0;
		if (t->limited && parking_ns(t, now))
			t = NULL;
	}
	c->decided_at = now;
	c->borrowed_until = 0;
	c->overtaken = false;
	if (c->release_at && c->release_at <= now)
		release_parked(cpu, now);

	asker = c->asked_by;
	c->asked_by = NO_CPU;
	if (asker != NO_CPU && is_taken(asker) && take_from(cpu, asker, now))
		return;

	if (c->threads > !!t) {
		if (now >= c->rescue_at && rescue_starved(cpu, now))
			return;

		c->fair.pid = 0;
		c->best.pid = 0;
		if (t) {
			join_clock(t, cpu, is_lent(t, cpu, now), now);
			consider(cpu, t, prev->pid, now);
		}
		next = consider_waiting(cpu, now);
		if (next)
			c->borrowed_until = now + BORROW_NS;
		else
			next = conclude(c, cpu, now);
	} else if (t) {
		join_clock(t, cpu, false, now);
	}
	c->wanted = 0;

	if (next && !(t && next == prev->pid) &&
	    (run_waiting(cpu, next) || move_first_to_run(WAITING(cpu)))) {
		give_away(cpu, now);
	} else if (t) {
		if (next)
			give_away(cpu, now);
		prev->scx.slice = SCX_SLICE_INF;
		begin_run(t, prev->pid, cpu, now);
		return;
	} else if (!take_from_neighbour(cpu, now)) {
		if (c->release_at)
			decide_by(cpu, c->release_at, now);
		return;
	}

	/*
	 * When an idle CPU finds work here, Linux 7.3 skips the clock's update at the next
	 * switch, and the run is missing from the task's CPU time.  An empty one takes that.
	 */
	if (bpf_core_field_exists(struct rq, next_class) && rq && rq->curr == rq->idle)
		scx_bpf_kick_cpu(cpu, 0);
}

void OP(on_running, struct task_struct *p)
{
	u32 cpu = scx_bpf_task_cpu(p);
	struct thread *t = thread_of(p);
	struct cpu *c = cpu_of(cpu);
	u64 now = bpf_ktime_get_ns();

	if (!t || !c)
		return;

	/* The kernel counts the decision as its time, and so do we. */
	if (now - c->decided_at < host.turn_ns / 8 && c->decided_at > t->since)
		now = c->decided_at;

	/* It has been taken from another CPU, or the kernel has queued it without us. */
	if (t->running)
		stop_clock(t, p->se.sum_exec_runtime, now);
	if (t->cpu != cpu) {
		unpark(t, now);
		renew(p, t, now);
		join_clock(t, cpu, false, now);
	}
	p->scx.slice = SCX_SLICE_INF;
	begin_run(t, p->pid, cpu, now);
	if (c->overtaken) {
		c->overtaken = false;
		scx_bpf_kick_cpu(cpu, SCX_KICK_PREEMPT);
	}
}

void OP(on_stopping, struct task_struct *p, bool runnable)
{
	struct cpu *c = cpu_of(scx_bpf_task_cpu(p));
	struct thread *t = thread_of(p);

	if (!t || !c)
		return;

	if (t->running)
		stop_clock(t, p->se.sum_exec_runtime, bpf_ktime_get_ns());
	if (c->first.pid == p->pid) {
		c->first.pid = 0;
		c->first.limited = false;
	}
	/* When a higher class preempts it, it then comes to us and can go elsewhere. */
	if (runnable)
		p->scx.slice = 0;
}

void OP(on_quiescent, struct task_struct *p, u64 flags)
{
	struct thread *t = thread_of(p);
	u64 now;

	if (!t)
		return;

	/* One that goes to sleep has only just stopped. */
	now = flags & SCX_DEQ_SLEEP ? t->since : bpf_ktime_get_ns();
	if (t->running)
		stop_clock(t, p->se.sum_exec_runtime, now);
	leave_clock(t, now);
	unpark(t, now);
	set_runnable(t, false, now);
	t->yielded = false;
	/* Otherwise its weight, cgroup or affinity is being changed. */
	if (!(flags & SCX_DEQ_SLEEP))
		t->weighed_at = 0;
}

/* This keeps the accounts of a thread that is alone, and backs the timer up. */
void OP(on_tick, struct task_struct *p)
{
	u32 cpu = scx_bpf_task_cpu(p);
	const struct rq *rq = rq_of(cpu);
	struct thread *t = thread_of(p);
	struct cpu *c = cpu_of(cpu);
	u64 now = bpf_ktime_get_ns();

	if (!t || !c || !rq || !t->running)
		return;

	if (needs_decisions(c) || rq->scx.local_dsq.nr) {
		if (now >= c->ends)
			p->scx.slice = 0;
		return;
	}

	stop_clock(t, p->se.sum_exec_runtime, now);
	renew(p, t, now);
	join_clock(t, cpu, false, now);
	begin_run(t, p->pid, cpu, now);
}

/*
 * After a PAUSE exit KVM yields to a preempted sibling, which then borrows a run.  If
 * that is on another CPU, the spinner's own goes to any sibling that waits for it, or it
 * would spin for twice as long before each further exit.  The spinner forfeits nothing.
 */
bool OP(on_yield, struct task_struct *from, struct task_struct *to)
{
	struct thread *t = thread_of(from), *target;
	struct cpu *c = cpu_joined(t);
	bool lent = false, may_give;
	u32 next = 0;

	if (!t)
		return false;
	if (!to) {
		t->yielded = true;
		from->scx.slice = 0;
		return false;
	}

	target = thread_of(to);
	if (!target || !c || !t->vm || target->vm != t->vm || !(t->policy & SCX_YIELD))
		return false;
	may_give = c->first.pid == from->pid && !c->wanted;
	if (target->cpu != t->cpu) {
		lent = borrow_elsewhere(target, to->pid, bpf_ktime_get_ns());
		next = may_give ? sibling_beside(t) : 0;
	} else if (may_give && may_borrow(c, target)) {
		next = to->pid;
	}
	if (next) {
		c->wanted = next;
		from->scx.slice = 0;
		lent = true;
	}
	if (lent)
		count(t->vm, SCX_BORROWED_RUNS, 1);
	return lent;
}

s32 OP(on_init_task, struct task_struct *p, struct scx_init_task_args *args)
{
	struct thread *t = bpf_task_storage_get(&threads, p, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	u64 now = bpf_ktime_get_ns();

	if (!t)
		return -ENOMEM;

	*t = (struct thread){
		.cpu = NO_CPU,
		.seat.weight = SHARE_NORMAL,
		.weight = SHARE_NORMAL,
		.wants = args->fork ? SHARE_FINE : 0,
		.wants_at = now,
		.memory = 1,
		.since = now,
		.used = args->fork ? 0 : p->se.sum_exec_runtime,
	};
	if (!args->fork)
		find_vm(p, t);
	return 0;
}

void OP(on_exit_task, struct task_struct *p)
{
	struct thread *t = thread_of(p);
	u64 now = bpf_ktime_get_ns();

	if (!t)
		return;
	stop_clock(t, p->se.sum_exec_runtime, now);
	leave_clock(t, now);
	forget_vcpu(t);
}

static __always_inline void leave_to_core_scheduling(void)
{
	static char why[] = "core scheduling is in use";
	unsigned long long none = 0;

	scx_bpf_exit_bstr(SCX_CODE_CORE_SCHEDULING, why, &none, 0);
}

/* The kernel takes milliseconds to turn core scheduling on after this call begins. */
SEC("fentry/sched_core_share_pid")
int BPF_PROG(on_core_scheduling, unsigned int command)
{
	if (command == PR_SCHED_CORE_CREATE && !ending.kind && settings.smt)
		leave_to_core_scheduling();
	return 0;
}

__apart int set_up_cpu(u32 cpu)
{
	const struct rq *rq = rq_of(cpu);
	struct cpu *c = cpu_of(cpu);
	const struct cpumask *online;

	if (!c || !rq)
		return 0;
	if (bpf_core_field_exists(rq->core_enabled) && rq->core_enabled)
		leave_to_core_scheduling();

	online = scx_bpf_get_online_cpumask();
	c->online = bpf_cpumask_test_cpu(cpu, online);
	scx_bpf_put_cpumask(online);
	c->near_peer = cpu;
	c->far_peer = cpu;
	c->owed_to = NO_CPU;
	c->asked_by = NO_CPU;
	return timer_set_up(cpu);
}

/* The loader clears the CPUs' state, and makes this program one that may sleep. */
s32 OP(on_init)
{
	struct bpf_iter_num it;
	int *cpu, error = 0;

	bpf_iter_num_new(&it, 0, host.cpus);
	while (!error && (cpu = bpf_iter_num_next(&it)))
		error = scx_bpf_create_dsq(WAITING(*cpu), -1) ?:
			scx_bpf_create_dsq(PARKED(*cpu), -1) ?: set_up_cpu(*cpu);
	bpf_iter_num_destroy(&it);
	return error ? -ENOMEM : 0;
}

void OP(on_exit, struct scx_exit_info *info)
{
	bpf_probe_read_kernel_str(ending.reason, sizeof(ending.reason), info->reason);
	bpf_probe_read_kernel_str(ending.message, sizeof(ending.message), info->msg);
	ending.code = info->exit_code;
	ending.kind = info->kind;
}

SEC(".struct_ops")
struct sched_ext_ops ops = {
	.select_cpu	= (void *)on_select_cpu,
	.enqueue	= (void *)on_enqueue,
	.dispatch	= (void *)on_dispatch,
	.tick		= (void *)on_tick,
	.running	= (void *)on_running,
	.stopping	= (void *)on_stopping,
	.quiescent	= (void *)on_quiescent,
	.yield		= (void *)on_yield,
	.init_task	= (void *)on_init_task,
	.exit_task	= (void *)on_exit_task,
	.init		= (void *)on_init,
	.exit		= (void *)on_exit,
	.flags		= SCX_OPS_ENQ_LAST | SCX_OPS_ENQ_EXITING,
	.name		= SCX_NAME,
};
