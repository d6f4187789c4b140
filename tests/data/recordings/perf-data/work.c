/* Forks, execs, faults, recurses and takes signals, with no code but its own. x86-64 Linux. */

#define NOINLINE __attribute__((noinline, noclone))

static volatile unsigned long sink;
static volatile int ticks;
static volatile char pages[300][4096];

static long sys(long number, long a, long b, long c, long d) {
  register long r10 __asm__("r10") = d;
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
  return number;
}

static inline unsigned long mix(unsigned long x) { return x * 31 + (x >> 7); }

NOINLINE void spin(int count) {
  for (int i = 0; i < count; i++) sink = mix(sink) + i;
}

NOINLINE void touch(void) {
  for (int i = 0; i < 300; i++) pages[i][0] = 1;
}

NOINLINE void descend(int depth) {
  volatile char room[400];
  room[0] = depth;
  spin(150000);
  if (depth) descend(depth - 1);
  sink += room[0];
}

NOINLINE void realigned(int size) {
  volatile char varying[size], aligned[64] __attribute__((aligned(64)));
  varying[0] = aligned[0] = 1;
  spin(100000);
  sink += varying[0] + aligned[0];
}

NOINLINE void on_signal(int number) {
  spin(2000000);
  ticks++;
}

NOINLINE void child(void) {
  touch();
  descend(30);
  sink++;
}

void restorer(void);

NOINLINE void start(long *stack) {
  char **arguments = (char **)(stack + 1);
  if (stack[0] > 1) {
    child();
    sys(60, 0, 0, 0, 0);
  }
  if (!sys(57, 0, 0, 0, 0)) {
    char *again[] = {arguments[0], "child", 0};
    spin(3000000);
    sys(59, (long)arguments[0], (long)again, 0, 0);
  }
  long action[] = {(long)on_signal, 0x04000000, (long)restorer, 0}, timer[] = {0, 12000, 0, 12000};
  sys(13, 26, (long)action, 0, 8);
  sys(38, 1, (long)timer, 0, 0);
  while (ticks < 3) realigned(40 + ticks);
  sys(61, -1, 0, 0, 0);
  sys(60, 0, 0, 0, 0);
}

__asm__(
    ".globl _start\n.type _start, @function\n_start:\n.cfi_startproc\n.cfi_undefined rip\n"
    "xor %ebp, %ebp\nmov %rsp, %rdi\ncall start\nhlt\n.cfi_endproc\n.size _start, . - _start\n"
    ".cfi_startproc simple\n.cfi_signal_frame\n"
    ".cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06\n"  /* the CFA is at rsp + 160 */
    ".cfi_escape 0x10, 6, 3, 0x77, 0xf8, 0x00\n"     /* rbp is at rsp + 120 */
    ".cfi_escape 0x10, 10, 2, 0x77, 0x38\n"          /* r10 is at rsp + 56 */
    ".cfi_escape 0x10, 16, 3, 0x77, 0xa8, 0x01\n"    /* rip is at rsp + 168 */
    "nop\n.type restorer, @function\nrestorer:\nmov $15, %rax\nsyscall\n.cfi_endproc\n"
    ".size restorer, . - restorer\n");
