"""Preloading harms no kind of program, and a run that recorded nothing says why."""

import os
import shutil

from harness import BUILD, PROGRAMS, main
from injected import CALLS, PLAIN, InjectedCase, needs_plain_build

HELLO = """
#include <stdio.h>
#include <stdlib.h>
static void work(void) { void *volatile block = malloc(1234); (void)block; }
int main(void) { work(); puts("hello"); return 3; }
"""

ALLOCATOR = """
#include <stddef.h>
static _Alignas(16) char room[1 << 24];
static size_t used;
void *malloc(size_t size) { void *at = room + used; used += (size + 31) / 16 * 16; return at; }
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) {
    char *new = malloc(size);
    for (size_t i = 0; old && i < size; i++) new[i] = ((char *)old)[i];
    return new;
}
void free(void *block) { (void)block; }
"""

OWN_HOOKS = """
#include <stdio.h>
void __cyg_profile_func_enter(void *function, void *caller) { puts("own hook"); }
void __cyg_profile_func_exit(void *function, void *caller) {}
"""

INSTRUMENT = "-finstrument-functions"


class Preload(InjectedCase):
    def build(self, *flags, source=HELLO, name="app"):
        """Skips the test where the compiler cannot build such a program."""
        (self.folder / "source.c").write_text(source)
        compiler = os.environ.get("SCOPETAB_TEST_CC", "cc")
        result = self.execute(compiler, "-fno-builtin", "-o", name, "source.c", *flags, status=None)
        if result.returncode:
            self.skipTest(f"cannot build with {flags}")
        return self.folder / name

    def hello(self, program, *flags, **options):
        result = self.record(program, flags=flags, status=3, **options)
        self.assertEqual(result.stdout, "hello\n")
        self.assertNotIn("ld.so", result.stderr)
        return result.stderr

    def test_an_existing_preload_is_kept(self):
        env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        result = self.record("sh", "-c", 'echo "$LD_PRELOAD"', env=env)
        self.assertEqual(result.stdout, f"libm.so.6:{BUILD.resolve()}/libscopetab-hooks.so\n")
        result = self.record("sh", "-c", 'echo "$LD_PRELOAD"', env=env, flags=["--no-preload"])
        self.assertEqual(result.stdout, "libm.so.6\n")

    def test_a_process_that_calls_no_hook_never_loads_the_recorder(self):
        maps = self.record("cat", "/proc/self/maps").stdout
        self.assertIn("libscopetab-hooks.so", maps)
        self.assertNotIn("libscopetab.so", maps)

    def test_a_folder_with_a_space_and_a_colon_works(self):
        home = self.folder / "a b:c"
        home.mkdir()
        for name in ["scopetab", "libscopetab.so.1", "libscopetab-hooks.so"]:
            shutil.copy(BUILD / name, home)
        result = self.execute(home / "scopetab", "run", "-o", "out.sctab", "--", CALLS, "plain")
        self.load()
        self.assertEqual(self.calls, PLAIN, result.stderr)
        result = self.execute(home / "scopetab", "run", "--memory", "--", "true", status=1)
        self.assertIn("libscopetab-malloc.so", result.stderr)

    @needs_plain_build
    def test_sanitized_programs_run_and_are_recorded(self):
        env = {"ASAN_OPTIONS": "detect_leaks=0"}
        for sanitizer in ["address", "thread"]:
            program = self.build(INSTRUMENT, f"-fsanitize={sanitizer}")
            if self.execute(program, status=None, env=env).returncode != 3:
                self.skipTest(f"-fsanitize={sanitizer} does not work here")
            for flags in [(), ("--memory",)]:
                with self.subTest(sanitizer, flags=flags):
                    self.hello(program, *flags, env=env)
                    self.assertEqual(self.calls, {"main": 1, "work": 1})

    @needs_plain_build
    def test_memory_is_tracked_in_front_of_a_preloaded_allocator(self):
        allocator = self.build("-shared", "-fPIC", source=ALLOCATOR, name="allocator.so")
        self.hello(self.build(INSTRUMENT), "--memory", env={"LD_PRELOAD": str(allocator)})
        self.assertEqual((self.rows["work"]["cpu_mem_bytes"], self.warnings), (1234, {}))

    @needs_plain_build
    def test_an_allocator_with_its_own_new_is_flagged(self):
        source = ALLOCATOR + "void *_Znwm(size_t size) { return room; }"
        allocator = self.build("-shared", "-fPIC", source=source, name="allocator.so")
        self.hello(self.build(INSTRUMENT, "-Wl,--no-as-needed", allocator), "--memory")
        self.assertEqual(self.rows["work"]["cpu_mem_bytes"], 1234)
        self.assertEqual(self.warnings, {"memory_own_new": 1})

    @needs_plain_build
    def test_an_instrumented_allocator_in_the_program_is_recorded_but_not_tracked(self):
        self.hello(self.build(INSTRUMENT, source=ALLOCATOR + HELLO), "--memory")
        self.assertEqual(self.paths()["main/work/malloc"], 1)
        self.assertEqual(self.warnings, {"memory_own_allocator": 1})
        self.hello(self.folder / "app", "--exclude", "free")
        self.assertEqual((self.paths()["main/work/malloc"], self.warnings), (1, {}))

    def test_hooks_of_the_program_are_left_alone(self):
        hooks = self.build("-shared", "-fPIC", source=OWN_HOOKS, name="own.so")
        result = self.record(self.build(INSTRUMENT, hooks), status=3)
        self.assertEqual(result.stdout, "own hook\nown hook\nhello\n")
        self.assertIn("has hooks of its own", result.stderr)

    def test_a_static_program_is_named_as_the_cause(self):
        errors = self.hello(self.build(INSTRUMENT, "-static"), "--memory")
        self.assertIn("is statically linked, so --memory cannot", errors)
        self.assertIn("linking it with libscopetab.a", errors)

    def test_a_32_bit_program_gets_no_preload(self):
        source = 'void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(3)); }'
        program = self.build("-m32", "-nostdlib", "-pie", source=source)
        try:
            self.execute(program, status=3)
        except OSError:
            self.skipTest("32-bit programs do not run here")
        errors = self.record(program, status=3).stderr
        self.assertNotIn("ld.so", errors)
        self.assertIn("not a 64-bit program", errors)

    def test_a_set_user_id_program_runs_unrecorded(self):
        program = self.build(INSTRUMENT)
        if os.geteuid() != 0 or os.statvfs(program).f_flag & os.ST_NOSUID:
            self.skipTest("cannot make a set-user-ID program")
        os.chown(program, 65534, -1)
        program.chmod(0o4755)
        errors = self.hello(program)
        if not self.calls:  # a sandbox may forbid the change of user
            self.assertIn("is set-user-ID", errors)

    def test_the_advice_fits_the_program(self):
        self.assertIn("try building it with -finstrument-functions", self.hello(self.build()))
        self.assertIn("without --no-preload", self.hello(self.build(INSTRUMENT), "--no-preload"))
        script = self.folder / "script"
        script.write_text(f"#!/bin/sh\nenv -i '{PROGRAMS}/calls' plain\n")
        script.chmod(0o755)
        self.assertIn("unless it clears their environment", self.record(script).stderr)


main()
