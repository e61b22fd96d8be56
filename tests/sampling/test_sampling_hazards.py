"""What has hurt other samplers. Each scene of programs/hazards.c checks itself, and must have been
sampled, or it would prove nothing."""

import os
import resource

from harness import main, needs_sampling
from sampled import HAZARDS, SOURCES, SampledCase


@needs_sampling
class Hazards(SampledCase):
    def survive(self, *scene, **options):
        result = self.sample(HAZARDS, *scene, timeout=120, **options)
        self.assertGreater(self.rows["busy"]["samples"], 0)
        return result

    def test_poll_and_sleep_never_fail_with_eintr(self):
        if tuple(map(int, os.uname().release.split("-")[0].split(".")[:2])) < (5, 16):
            self.skipTest("older kernels raise a CPU timer's signal inside a system call")
        self.survive("blocking_calls")

    def test_a_slow_fork_finishes(self):
        self.survive("slow_fork")

    def test_a_sample_under_the_loaders_lock_does_not_deadlock(self):
        self.survive("loader_lock")
        self.assert_called("dl_iterate_phdr", "while_locked", "busy")

    def test_resetting_every_handler_neither_kills_nor_stops_sampling(self):
        self.survive("reset_handlers")
        self.assertGreater(self.total_ms("busy"), 50)

    def test_the_program_keeps_sigprof_and_every_other_signal(self):
        self.survive("own_signals")

    def test_no_signal_of_ours_is_pending_or_can_be_read(self):
        self.survive("reads_signals")

    def test_setgid_still_reaches_every_thread(self):
        self.survive("changes_ids")

    def test_full_stacks_of_threads_and_coroutines(self):
        self.survive("tiny_stacks")
        self.assert_called("tiny_thread", "tiny_work", "busy")
        self.assert_whole()

    def test_the_program_sees_only_its_own_signal_stacks(self):
        self.survive("signal_stacks")

    def test_a_tick_inside_exec_does_not_kill(self):
        self.survive("execs")

    def test_a_seccomp_filter_meets_no_call_of_ours(self):
        self.survive("sandbox")

    def test_masks_dispositions_descriptors_and_errno_are_those_of_a_plain_run(self):
        self.assertEqual(self.survive("state").stdout, self.execute(HAZARDS, "state").stdout)

    def test_stray_writes_into_the_ring_do_not_hurt_run(self):
        self.survive("scribbles")

    def test_most_pending_signals_stay_the_programs(self):
        def limit():
            _, hard = resource.getrlimit(resource.RLIMIT_SIGPENDING)
            resource.setrlimit(resource.RLIMIT_SIGPENDING, (min(2000, hard), hard))

        self.survive("crowd", 600, preexec_fn=limit)
        self.assertGreaterEqual(self.warnings["thread_not_sampled"], 101)

    def test_sanitized_programs_are_sampled(self):
        compiler = os.environ.get("SCOPETAB_TEST_CC", "cc")
        env = {"ASAN_OPTIONS": "detect_leaks=0"}
        for sanitizer in ["address", "thread"]:
            flags = [f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", f"-I{SOURCES.parent}", "-pthread"]
            built = self.execute(compiler, *flags, SOURCES / "shares.c", "-ldl", status=None)
            command = ["./a.out", "threads", 200]
            if (
                built.returncode
                or self.execute("./a.out", "fifth", 1, status=None, env=env).returncode
            ):
                self.skipTest(f"-fsanitize={sanitizer} does not work here")
            self.sample(*command, env=env)
            self.assert_called("worker", "outer", "third")


main()
