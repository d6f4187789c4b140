/* Regressions that a duet may misjudge. The second argument, 0 or 1, turns the regression on.
 *
 *   cc -O2 -g -fno-omit-frame-pointer -pthread pitfalls.c -o pitfalls
 *   ./pitfalls cache 1    sweep touches as many lines, but of far more memory, and evicts the table
 *   ./pitfalls lock 1     two threads take turns under a lock, where they ran side by side
 *   ./pitfalls spin 1     one thread works a tenth longer, and the other spins until it is done
 *   ./pitfalls wait 1     each round also waits, as for a disk
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline, noclone)) static
enum { ROUNDS = 50, TABLE = 1 << 17, BUFFER = 1 << 26 };
static uint64_t table[TABLE];
static volatile uint8_t buffer[BUFFER];
static volatile uint64_t result;
static atomic_int arrived;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int on;
static char kind;

KERNEL void compute(long n) {
    uint64_t x = n;
    while (n--) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9u + 1;
    result = x;
}

KERNEL void look_up(long n) {
    uint64_t x = n;
    while (n--) x = x * 6364136223846793005u + 1 + table[x >> 47];
    result = x;
}

KERNEL void sweep(long n, long size) {
    static long at;
    while (n--) at = (at + 64) & (size - 1), buffer[at]++;
}

KERNEL void spin_until(int count) {
    while (arrived < count) {}
}

static void *work(void *is_second) {
    for (int round = 1; round <= ROUNDS; round++) {
        if (kind == 'l' && on) pthread_mutex_lock(&lock);
        compute(kind == 's' && on && is_second ? 1100000 : 1000000);
        if (kind == 'l' && on) pthread_mutex_unlock(&lock);
        if (kind == 'w' && on) usleep(1000);
        if (kind == 's') arrived++, spin_until(2 * round);
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    kind = argv[1][0], on = atoi(argv[2]);
    if (kind == 'c') {
        memset(table, 1, sizeof table), memset((void *)buffer, 1, sizeof buffer);
        for (int round = 0; round < 4 * ROUNDS; round++)
            look_up(40000), sweep(40000, on ? BUFFER : 1 << 14), compute(200000);
        return 0;
    }
    pthread_t second;
    if (kind != 'w') pthread_create(&second, NULL, work, &second);
    work(NULL);
    if (kind != 'w') pthread_join(second, NULL);
}
