typedef __builtin_va_list list;
#define next __builtin_va_arg

void forward(int, list);

/* A letter says what each argument is. */
__attribute__((noinline)) static long long sum(const char *letters, list arguments) {
  unsigned long long total = 0;
  for (; *letters; letters++) {
    total *= 3;
    if (*letters == 'i') total += next(arguments, int);
    else if (*letters == 'q') total += next(arguments, long long);
    else if (*letters == 'd') total += (int)next(arguments, double);
    else total += *next(arguments, const char *);
  }
  return total;
}

__attribute__((noinline)) static long long twice(double first, const char *letters, ...) {
  list arguments, copy;
  __builtin_va_start(arguments, letters);
  __builtin_va_copy(copy, arguments);
  unsigned long long total = sum(letters, arguments);
  total += sum(letters, copy);
  __builtin_va_end(copy);
  __builtin_va_end(arguments);
  return total + (int)first;
}

long long few(short x) { return twice(1.0, "iq", x, 5LL); }

long long many(short x, long long y) {
  double d = x;
  return twice(d, "diqdpddiqddqiddid", d, x, y, 2.0, "a", 3.0, 4.0, 5, 6LL, 7.0, d, y, 8, 9.0, d, x, 1.0);
}

__attribute__((noinline)) static void logs(int level, ...) {
  list arguments;
  __builtin_va_start(arguments, level);
  forward(level, arguments);
  __builtin_va_end(arguments);
}

void forwards(int x) { logs(x, 1, 2, 3, 4, 5, 6, 7, x, 2.5); }
