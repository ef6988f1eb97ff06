// A stand-in for a compiler that treats signals as LLVM does. The first letter of its input says
// how it ends.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(int number) {
    fprintf(stderr, "caught %d\n", number);
    signal(number, SIG_DFL);
    raise(number);
}

// The kibibytes that count against RLIMIT_DATA.
static long data_size(void) {
    char line[256];
    long size = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && !sscanf(line, "VmData: %ld", &size)) {}
    return size;
}

static volatile char ballast[1 << 20];

int main(int count, char **words) {
    struct sigaction action = {.sa_handler = report};
    sigfillset(&action.sa_mask);
    sigaction(SIGTRAP, &action, NULL);
    signal(SIGSEGV, report);
    long all = -1;
    int letter = fgetc(fopen(words[1], "r"));
    FILE *output = fopen(words[2], "w");
    fputc('.', fopen(words[3], "a"));
    fflush(NULL);
    switch (letter) {
    case 'a': abort();
    case 'b': sigprocmask(SIG_BLOCK, &action.sa_mask, NULL); break;
    case 'd': fprintf(output, "%ld", (data_size() + ballast[0]) >> 10); break;
    case 'e': _exit(3);
    case 'f': fork() ? wait(NULL) : (exit(0), 0); break;
    case 'i': __asm__ volatile("int3"); break;
    // It blocks every signal without the C library.
    case 'k': __asm__ volatile("mov $14, %%eax; mov $8, %%r10d; syscall" : : "D"(SIG_BLOCK), "S"(&all), "d"(0)
                               : "rax", "rcx", "r10", "r11", "memory");
              if (count > 1) puts("blocked");
              break;
    case 'r': raise(SIGTRAP); break;
    case 's': *(volatile char *)8 = 0; break;
    }
    if (letter == 'b') puts("blocked");
    return fputc(letter, output) == EOF;
}
