/* Obeys a script of 64-bit words from standard input. Addresses in it are absolute. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITE, CALL, DUMP, FLUSH };

/* Every argument takes one register or one stack slot, and a callee ignores the extra ones. */
#define FOUR uint64_t, uint64_t, uint64_t, uint64_t
typedef uint64_t Entry(FOUR, FOUR, FOUR, FOUR);

_Alignas(16) char driver_arena[1 << 20];

int main(void) {
    uint64_t command[3], a[16], result;
    while (fread(command, sizeof command, 1, stdin) == 1) {
        void *address = (void *)command[1];
        switch (command[0]) {
        case WRITE:
            if (fread(address, 1, command[2], stdin) != command[2]) return 2;
            break;
        case CALL:
            if (fread(a, sizeof a, 1, stdin) != 1) return 2;
            alarm(10);
            result = ((Entry *)address)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                        a[10], a[11], a[12], a[13], a[14], a[15]);
            fwrite(&result, sizeof result, 1, stdout);
            break;
        case DUMP:
            fwrite(address, 1, command[2], stdout);
            break;
        case FLUSH:
            fflush(stdout);
            break;
        }
    }
    return 0;
}
