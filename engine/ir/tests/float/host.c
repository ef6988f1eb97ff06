/* Answers requests with the host's own arithmetic and C library. A request is a line with an
   operation, its operands' format, its result's format, and three operands in hex. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef unsigned __int128 Bits;
static char op[32], from[16], to[16];
static Bits in[3], out;

#define IS(text, name) (strcmp(text, name) == 0)
#define GIVE(T, value) { T given = (value); memcpy(&out, &given, sizeof given); return 1; }
#define CASE(name, T, value) if (IS(op, name)) GIVE(T, value)

#ifdef __x86_64__
#define EXTENDED(code) code
#else
#define EXTENDED(code)
#endif

#define CONVERT(value)                                           \
  {                                                              \
    if (IS(to, "half")) GIVE(_Float16, value)                    \
    if (IS(to, "float")) GIVE(float, value)                      \
    if (IS(to, "double")) GIVE(double, value)                    \
    if (IS(to, "fp128")) GIVE(_Float128, value)                  \
    EXTENDED(if (IS(to, "x86_fp80")) GIVE(long double, value))   \
  }

/* `W` is the type of the library's functions, whose names end with `S`. Halves borrow those of
   fp128, in which each of their sums and products is exact. */
#define FORMAT(name, T, W, S)                                                        \
  static int name(void) {                                                            \
    T a, b, c;                                                                       \
    W whole;                                                                         \
    int exponent;                                                                    \
    memcpy(&a, &in[0], sizeof a), memcpy(&b, &in[1], sizeof b);                      \
    memcpy(&c, &in[2], sizeof c);                                                    \
    if (IS(op, "fptrunc") || IS(op, "fpext")) CONVERT(a)                             \
    CASE("fneg", T, -a) CASE("fadd", T, a + b) CASE("fsub", T, a - b)                \
    CASE("fmul", T, a * b) CASE("fdiv", T, a / b) CASE("frem", T, fmod##S(a, b))     \
    CASE("fabs", T, fabs##S(a)) CASE("copysign", T, copysign##S(a, b))               \
    CASE("sqrt", T, sqrt##S(a)) CASE("fma", T, fma##S(a, b, c))                      \
    CASE("fmuladd", T, fma##S(a, b, c)) CASE("canonicalize", T, a * 1)               \
    CASE("floor", T, floor##S(a)) CASE("ceil", T, ceil##S(a))                        \
    CASE("trunc", T, trunc##S(a)) CASE("rint", T, rint##S(a))                        \
    CASE("nearbyint", T, nearbyint##S(a)) CASE("round", T, round##S(a))              \
    CASE("roundeven", T, roundeven##S(a))                                            \
    CASE("minnum", T, fmin##S(a, b)) CASE("maxnum", T, fmax##S(a, b))                \
    CASE("minimum", T, fminimum##S(a, b)) CASE("maximum", T, fmaximum##S(a, b))      \
    CASE("minimumnum", T, fminimum_num##S(a, b))                                     \
    CASE("maximumnum", T, fmaximum_num##S(a, b))                                     \
    CASE("ldexp", T, ldexp##S(a, (int)in[1])) CASE("frexp", T, frexp##S(a, &exponent)) \
    CASE("frexp.1", int, (frexp##S(a, &exponent), exponent))                         \
    CASE("modf", T, modf##S(a, &whole)) CASE("modf.1", T, (modf##S(a, &whole), whole)) \
    CASE("lround", long long, llround##S(a)) CASE("llround", long long, llround##S(a)) \
    CASE("lrint", long long, llrint##S(a)) CASE("llrint", long long, llrint##S(a))   \
    CASE("fptosi", __int128, a) CASE("fptoui", Bits, a)                              \
    CASE("order", int, a == b ? 1 : a > b ? 2 : a < b ? 4 : 8)                       \
    return 0;                                                                        \
  }

FORMAT(on_halves, _Float16, _Float128, f128)
FORMAT(on_singles, float, float, f)
FORMAT(on_doubles, double, double, )
FORMAT(on_extended, long double, long double, l)
FORMAT(on_quads, _Float128, _Float128, f128)

static int answer(void) {
  if (IS(op, "sitofp")) CONVERT((__int128)in[0])
  if (IS(op, "uitofp")) CONVERT(in[0])
  if (IS(from, "half")) return on_halves();
  if (IS(from, "float")) return on_singles();
  if (IS(from, "double")) return on_doubles();
  if (IS(from, "fp128")) return on_quads();
  EXTENDED(if (IS(from, "x86_fp80")) return on_extended();)
  return 0;
}

int main(void) {
  unsigned long long high, low;
  while (scanf("%31s %15s %15s", op, from, to) == 3) {
    for (int index = 0; index < 3 && scanf("%16llx%16llx", &high, &low) == 2; index++)
      in[index] = (Bits)high << 64 | low;
    if (answer())
      printf("%016llx%016llx\n", (unsigned long long)(out >> 64), (unsigned long long)out);
    else
      puts("unknown");
  }
}
