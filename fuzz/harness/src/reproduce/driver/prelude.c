/* Makes one call, and compares what it does with what LLVM's semantics require. It repeats that with
   several kinds of junk wherever the code has no right to look. It exits with 0 if all is right, and
   with WRONG if not. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned char byte;
enum { PAGE = 4096, CANNOT_TELL = 125 };

void fill_registers(uintptr_t junk);

static uint64_t junk;
static int is_running;
static const char *place = "";

#define FAIL(...) (dprintf(1, "%s", place), dprintf(1, __VA_ARGS__), dprintf(1, "\n"), _exit(WRONG))

/* The low `width` bits, under junk. */
static uint64_t soiled(uint64_t bits, int width) {
    uint64_t own = width < 64 ? (1ull << width) - 1 : -1ull;
    return (bits & own) | (junk & ~own);
}

static __attribute__((noinline)) void soil_machine(void) {
    volatile uint64_t stack[4096];
    for (int index = 0; index < 4096; index++) stack[index] = junk;
    fill_registers(junk);
}

static void expect(const char *what, uint64_t actual, uint64_t expected, uint64_t mask) {
    if ((actual ^ expected) & mask)
        FAIL("%s: expected %#llx, got %#llx", what, 0ull + (expected & mask), 0ull + (actual & mask));
}

static byte hex_byte(const char *digits, size_t index) {
    return strtoul((char[]){digits[2 * index], digits[2 * index + 1], 0}, NULL, 16);
}

/* Without a mask, every bit counts. */
static void expect_bytes(const char *what, const byte *actual, const char *expected, const char *mask) {
    for (size_t at = 0; expected[2 * at]; at++)
        if ((actual[at] ^ hex_byte(expected, at)) & (mask ? hex_byte(mask, at) : 0xff))
            FAIL("byte %zu of %s: expected %#x, got %#x", at, what, hex_byte(expected, at), actual[at]);
}

static uint64_t load(const byte *from, size_t size) {
    uint64_t bits = 0;
    memcpy((byte *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - size : 0), from, size);
    return bits;
}

static void store(byte *to, size_t size, uint64_t bits) {
    memcpy(to, (byte *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - size : 0), size);
}

/* An object with a page of other bytes on each side, and no more alignment than it asks for. */
static byte *buffer(const char *contents, size_t alignment) {
    size_t size = strlen(contents) / 2;
    byte *start = mmap(NULL, size + 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) _exit(CANNOT_TELL);
    start = (byte *)memset(start, 0xa5, size + 3 * PAGE) + PAGE + alignment % PAGE;
    for (size_t at = 0; at < size; at++) start[at] = hex_byte(contents, at);
    return start;
}

static byte *copy(const byte *start, size_t size) { return memcpy(malloc(size + 1), start, size); }

/* Compares memory with its copy. The object itself starts at byte `offset` of that. */
static void expect_same(const char *what, const byte *start, const byte *copy, long offset, long from, long to) {
    for (long at = from; at < to; at++)
        if (start[at] != copy[offset + at])
            FAIL("byte %ld of %s changed from %#x to %#x", at, what, copy[offset + at], start[at]);
}

/* The C library's may return early, as when both pointers are the same, and so hide a wrong length. */
void *__wrap_memmove(volatile byte *to, const byte *from, size_t size) {
    if ((uintptr_t)to - (uintptr_t)from >= size || to == from)
        for (size_t at = 0; at < size; at++) to[at] = from[at];
    else
        while (size--) to[size] = from[size];
    return (void *)to;
}
void *__wrap_memcpy(volatile byte *, const byte *, size_t) __attribute__((alias("__wrap_memmove")));

static void test(void);

int main(void) {
    const uint64_t kinds[] = {0xa5a5a5a5a5a5a5a5, -1ull, 0, 0x5a3c96e15b7dd2b4, 0x9e3779b97f4a7c15, 0x0123456789abcdef};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        int status;
        if (fork() == 0) {
            junk = kinds[kind], is_running = 1;
            alarm(5);
            test();
            _exit(0);
        }
        if (wait(&status) < 0) return CANNOT_TELL;
        if (WIFEXITED(status) && WEXITSTATUS(status) == 0) continue;
        if (WIFEXITED(status)) return WEXITSTATUS(status);
        int cause = WTERMSIG(status);
        /* This processor may lack an extension. */
        if (cause == SIGKILL || (cause == SIGILL && !TRAPS)) return CANNOT_TELL;
        FAIL("the code %s", cause == SIGALRM ? "does not return" : "dies of a signal");
    }
    return 0;
}
