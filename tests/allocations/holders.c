/* Scenes in which the bytes that each function holds are known. The first argument picks one. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART static __attribute__((noinline))

enum { MB = 1 << 20, THREADS = 4, SLOTS = 64 };

/* Storing to it after each call keeps that call from becoming a jump. */
static void *volatile kept;

APART void churn(void) {
    for (int i = 0; i < 100; i++)
        free(kept = malloc(MB));
}

APART void leak(void) {
    kept = malloc(1000); /* the leak */
}

APART void leak_often(void) {
    for (int i = 0; i < 30; i++)
        leak();
    kept = NULL;
}

APART void *spike(void) {
    return kept = calloc(8, MB);
}

APART void *grow(void *block) {
    return kept = realloc(block, 5000);
}

APART void *begin_small(void) {
    return kept = malloc(10);
}

APART void copy_text(void) {
    kept = strdup("eleven bytes");
}

/* The frame's size is not fixed, and it is aligned beyond the ABI's promise. */
APART void odd_frame(size_t size_bytes) {
    _Alignas(64) volatile char aligned[64];
    volatile char varying[size_bytes];
    aligned[0] = varying[0] = 0;
    leak();
    varying[0] = aligned[0];
}

APART void recurse(int depth) { // NOLINT(misc-no-recursion)
    if (depth)
        recurse(depth - 1);
    else
        leak();
    kept = NULL;
}

/* Each of the 2^depth paths is a stack of its own. */
APART void branch(int depth) { // NOLINT(misc-no-recursion)
    if (!depth) {
        leak();
    } else {
        branch(depth - 1);
        kept = &depth;
        branch(depth - 1);
    }
    kept = NULL;
}

APART void plain(size_t size_bytes) {
    churn();
    leak_often();
    void *block = spike();
    free(block);
    odd_frame(size_bytes);
    kept = grow(begin_small());
    copy_text();
    kept = NULL;
}

static void *slots[SLOTS];

APART void *produce(size_t size_bytes) {
    void *volatile block = malloc(size_bytes);
    return block;
}

/* Each thread frees blocks of the others, while the level keeps reaching new peaks. */
static void *trade(void *seed) {
    unsigned state = *(unsigned *)seed;
    for (unsigned round = 0; round < 100000; round++) {
        unsigned random = (unsigned)rand_r(&state);
        free(__atomic_exchange_n(&slots[random % SLOTS], produce(1 + random % (round / 8 + 1)),
                                 __ATOMIC_ACQ_REL));
    }
    return NULL;
}

APART void threads(void) {
    pthread_t started[THREADS];
    unsigned seeds[THREADS] = {1, 2, 3, 4};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&started[i], NULL, trade, &seeds[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(started[i], NULL);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
}

APART void forks(void) {
    void *block = spike();
    if (fork() == 0) {
        free(block);
        leak_often();
        _exit(0);
    }
    wait(NULL);
    kept = block;
}

APART void plugins(char **paths) {
    for (size_t size_bytes = 100; *paths; paths++, size_bytes *= 10) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(size_t))dlsym(library, "plugin_run"))(size_bytes);
        dlclose(library);
    }
}

APART void coroutine(void) {
    static ucontext_t outside, inside;
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, leak_often, 0);
    swapcontext(&outside, &inside);
    leak();
    kept = NULL;
}

/* Its unwind table says that its frame is 32 MB long, which leads off the stack. */
void misdescribed(void (*call)(void));
#if defined(__x86_64__)
__asm__(".text\n.globl misdescribed\n.type misdescribed, @function\nmisdescribed:\n.cfi_startproc\n"
        "push %rax\n.cfi_def_cfa_offset 33554432\ncall *%rdi\npop %rax\nret\n.cfi_endproc\n"
        ".size misdescribed, . - misdescribed");
#else
void misdescribed(void (*call)(void)) {
    call();
    kept = NULL;
}
#endif

int main(int count, char **words) {
    const char *scene = count > 1 ? words[1] : "plain";
    if (strcmp(scene, "threads") == 0) {
        threads();
    } else if (strcmp(scene, "fork") == 0) {
        forks();
    } else if (strcmp(scene, "plugins") == 0) {
        plugins(words + 2);
    } else if (strcmp(scene, "stacks") == 0) {
        coroutine();
        misdescribed(leak);
        recurse(1000);
    } else if (strcmp(scene, "many") == 0) {
        branch(15);
        kept = spike();
    } else if (strcmp(scene, "exec") == 0) {
        kept = begin_small();
        execl(words[0], words[0], "plain", (char *)NULL);
    } else {
        plain(strlen(scene));
    }
    if (strcmp(scene, "kill") == 0)
        raise(SIGKILL);
    return 0;
}
