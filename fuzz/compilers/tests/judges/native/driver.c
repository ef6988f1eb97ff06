/* Obeys a script from standard input. Its numbers are little-endian words of 64 bits, and its
   addresses are absolute. A caller for each entry point is appended to this file. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITE, CALL, DUMP, FLUSH };

typedef uint64_t Caller(const uint64_t *arguments);

_Alignas(4096) char driver_arena[1 << 20];

static uint64_t next(void) {
    uint64_t word = 0;
    for (int shift = 0; shift < 64; shift += 8) word |= (uint64_t)(getchar() & 0xff) << shift;
    return word;
}

int main(void) {
    uint64_t arguments[64], result;
    for (uint64_t order = next(); !feof(stdin); order = next()) {
        void *address = (void *)(uintptr_t)next();
        size_t length = next();
        switch (order) {
        case WRITE:
            if (fread(address, 1, length, stdin) != length) return 2;
            break;
        case CALL:
            for (size_t index = 0; index < length; index++) arguments[index] = next();
            alarm(10);
            result = ((Caller *)address)(arguments);
            for (int shift = 0; shift < 64; shift += 8) putchar(result >> shift & 0xff);
            break;
        case DUMP:
            fwrite(address, 1, length, stdout);
            break;
        case FLUSH:
            fflush(stdout);
            break;
        }
    }
    return 0;
}
