// Runs one launch of a NativeKernel on arm64 Linux. It has no C library, so that building it needs none.

#include "launch.h"

enum { openat = 56, lseek = 62, exit_group = 94, mmap = 222 };
enum { read_and_write = 3, shared = 0x1, anonymous_and_unreserved = 0x4022 };

static long call_system(long number, long a, long b, long c, long d, long e) {
  register long x0 asm("x0") = a, x1 asm("x1") = b, x2 asm("x2") = c, x3 asm("x3") = d, x4 asm("x4") = e;
  register long x5 asm("x5") = 0, x8 asm("x8") = number;
  asm volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
  return x0;
}

void _start(void) {
  const long file = call_system(openat, 0, (long)LAUNCH_FILE, 2, 0, 0);
  const long size = call_system(lseek, file, 0, 2, 0, 0);
  struct Launch* const launch = (void*)call_system(mmap, 0, size, read_and_write, shared, file);
  const long stack_bytes = 1L << 32;
  void* const stack =
      (char*)call_system(mmap, 0, stack_bytes, read_and_write, anonymous_and_unreserved, -1) + stack_bytes;
  long* const words = launch->words;
  for (long i = 1; i <= launch->buffers; ++i) words[i] += (long)launch;

  const long* const groups = launch->groups;
  for (long n = 0; n < groups[0] * groups[1] * groups[2] && words[0] == 0; ++n) {
    const long group[] = {n % groups[0], n / groups[0] % groups[1], n / groups[0] / groups[1]};
    switch (launch->kernel) {
#include "calls.h"
    }
  }
  call_system(exit_group, 0, 0, 0, 0, 0);
}
