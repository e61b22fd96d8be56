"""The programs that must behave under `scopetab run` as they do alone. To add one, add a line.

Each starts in a folder that holds `words.txt` and its own `files`. It must give the same result
each time, and should work for some tens of milliseconds, so that it is sampled.
"""

import sys
from dataclasses import dataclass, field

from harness import PROGRAMS


@dataclass
class Program:
    command: list
    needs: tuple = ()  # further programs that must be installed
    status: int = 0  # of the plain run, so that a case cannot pass by failing alike
    files: dict = field(default_factory=dict)
    build: str = ""  # a shell command that is run once, unrecorded
    closed: tuple = ()  # standard streams that it starts without


def bash(script, *needs, **options):
    return Program(["bash", "-c", script], needs, **options)


def python(script, **options):
    return Program([sys.executable, "-S", "-c", script], **options)


def hazard(scene, **options):
    return Program([PROGRAMS / "hazards", scene], **options)


GIT = """
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git init -q -b main . && git add words.txt &&
git -c user.name=test -c user.email=test@example.com commit -qm words &&
git log --stat --format=%H && git grep -c 77 && rm -rf .git
"""

SQL = """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
SELECT i, i * 7919 % 1009 AS k FROM n;
CREATE INDEX by_k ON t(k);
SELECT k, sum(i) FROM t GROUP BY k ORDER BY 2 DESC LIMIT 3;
"""

MAKEFILE = """
all: a.sum b.sum
\tcat $^
%.sum: words.txt
\t@sort -r $< | cksum > $@
"""

C = """
int fold(const int *values, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum = sum * 31 + values[i];
    return sum;
}
"""

PYTHON_WORKERS = """
import hashlib, os, subprocess, threading
def digest(): print(hashlib.sha256(b"x" * 8_000_000).hexdigest(), flush=True)
thread = threading.Thread(target=digest); thread.start(); thread.join()
if (child := os.fork()) == 0:
    print(sum(i * i for i in range(200_000)), flush=True); os._exit(3)
print(os.waitpid(child, 0)[1], subprocess.run(["wc", "words.txt"], capture_output=True).stdout)
"""

PYTHON_SIGNALS = """
import os, signal
seen = []
for number in (signal.SIGALRM, signal.SIGURG, signal.SIGUSR1, signal.SIGPROF, signal.SIGWINCH):
    signal.signal(number, lambda number, frame: seen.append(number))
sum(i * i for i in range(400_000))
os.kill(os.getpid(), signal.SIGURG)
signal.setitimer(signal.ITIMER_REAL, 0.01)
while signal.SIGALRM not in seen: pass
print(seen, signal.sigpending(), signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""

PYTHON_ALL_BLOCKED = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
sum(i * i for i in range(400_000))
print(signal.sigtimedwait(signal.valid_signals(), 0))
"""

PERL = """
my %count; open my $in, "<", "words.txt" or die; $count{length $_}++ while <$in>;
print "$_ $count{$_}\\n" for sort keys %count;
my $child = fork; exit 5 unless $child; wait; print $? >> 8, "\\n"; warn "a warning\\n";
"""

NODE = """
const text = require('fs').readFileSync('words.txt');
require('zlib').gzip(text, (error, packed) => {
    let sum = 0;
    for (let i = 0; i < 5e6; i++) sum = (sum + i * i) % 1000003;
    console.log(packed.length, sum, String(require('child_process').execSync('echo child')));
});
"""

JAVA = """
public class Sum {
    static Object missing;
    public static void main(String[] arguments) throws Exception {
        long[] sums = new long[1];
        Thread worker = new Thread(() -> {
            for (long i = 0; i < 10000000; i++) sums[0] += i * i % 7;
        });
        worker.start();
        worker.join();
        try { missing.hashCode(); } catch (NullPointerException caught) { sums[0]++; }
        System.out.println(sums[0]);
    }
}
"""

GO = """
package main

import "fmt"

func main() {
    sums := make(chan int)
    for w := 0; w < 4; w++ {
        go func() { s := 0; for i := 0; i < 10000000; i++ { s += i * i % 7 }; sums <- s }()
    }
    fmt.Println(<-sums + <-sums + <-sums + <-sums)
}
"""

RUST = """
fn main() {
    let worker = std::thread::spawn(|| (0..2_000_000u64).map(|i| i * i % 7).sum::<u64>());
    println!("{}", worker.join().unwrap());
    std::process::exit(4);
}
"""

CASES = {
    # Real programs.
    "dash": Program(["dash", "-c", "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done; echo $i"]),
    "bash_jobs": bash("for i in 1 2 3; do (exit $i) & wait $!; echo $?; done; cat <(echo sub)"),
    "coreutils": bash("sort -r words.txt | uniq | tr 1 x | tee copy | sha256sum; cp copy again"),
    "awk_sed_grep": bash("awk '{s += $2} END {print s}' words.txt; sed s/1/2/ w* | grep -c 22"),
    "tar_gzip": bash("tar --mtime=@0 -cf - words.txt | gzip -n > a.tgz; tar -tzf a.tgz", "tar"),
    "xz_threads": Program(["xz", "-k", "-1", "-T2", "--block-size=100000", "words.txt"]),
    "zstd": Program(["zstd", "-q", "-9", "-T2", "words.txt"]),
    "sqlite3": Program(["sqlite3", "words.db", SQL]),
    "git": bash(GIT, "git"),
    "make": Program(["make", "--no-print-directory", "-j2"], files={"Makefile": MAKEFILE}),
    "compiler": Program(["cc", "-O2", "-c", "fold.c"], files={"fold.c": C}),
    "python_workers": python(PYTHON_WORKERS),
    "perl": Program(["perl", "-e", PERL]),
    "node": Program(["node", "-e", NODE]),
    "java": Program(
        ["java", "-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "Sum"],
        needs=("javac",),
        files={"Sum.java": JAVA},
        build="javac -J-XX:TieredStopAtLevel=1 Sum.java",
    ),
    "go": Program(
        ["./sum"],
        needs=("go",),
        files={"sum.go": GO},
        build="GOCACHE=$PWD/cache GOTOOLCHAIN=local go build sum.go && rm -rf cache",
    ),
    "rust": Program(["./sum"], ("rustc",), 4, {"sum.rs": RUST}, build="rustc sum.rs"),
    # Descriptors.
    "open_descriptors": bash("seq 30000 > /dev/null; ls /proc/$$/fd /proc/self/fd | tr -dc '\\n'"),
    "lowest_descriptor": hazard("lowest-descriptor"),
    "reused_descriptors": hazard("reuse-descriptors"),
    "data_on_descriptor_2": hazard("data-on-descriptor-2"),
    "shell_data_on_descriptor_2": bash("exec 2>data; ulimit -n 4; echo data >&2"),
    "no_standard_streams": Program(["cp", "words.txt", "copy"], closed=(0, 1, 2)),
    "no_standard_output": Program(["cat", "words.txt"], status=1, closed=(1,)),
    # Limits.
    "address_space_limit": bash("ulimit -v 200000; seq 100000"),
    "address_space_limit_in_shell": bash("ulimit -v 200000; x=$(seq 100000); echo ${#x}"),
    "address_space_limit_later": hazard("limit-address-space"),
    "file_size_limit": bash("ulimit -c 0 -f 1; exec cp words.txt copy", status=-25),
    "no_files_at_all": bash("ulimit -f 0; sort words.txt | cksum"),
    "small_stack": hazard("small-stack"),
    # Signals and pipes.
    "closed_pipe": bash("yes | head -n 1; echo ${PIPESTATUS[@]}"),
    "killed": bash("trap 'echo caught' USR1; kill -USR1 $$; kill -TERM $$", status=-15),
    "timeout": Program(["timeout", "0.05", "sleep", "60"], status=124),
    "crash": hazard("crash", status=-11),
    "python_signals": python(PYTHON_SIGNALS),
    "python_all_signals_blocked": python(PYTHON_ALL_BLOCKED),
    "uninterrupted_waits": hazard("uninterrupted-waits"),
    "handlers_reset": hazard("reset-handlers"),
    "own_profiling_timer": hazard("own-profiling-timer"),
    "exec_chain": Program(["env", "nice", "nohup", "sh", "-c", "exec sort -r words.txt"]),
    "cleared_environment": Program(["env", "-i", "/bin/sh", "-c", "echo $((6 * 7))"]),
    # The C library's state.
    "pending_dlerror": hazard("pending-dlerror"),
    "pending_errno": hazard("pending-errno"),
}
