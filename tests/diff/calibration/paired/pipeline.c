/* Three threads that each run six stages over their own records, and meet after every round.
 *
 *   cc -O2 -g -fno-omit-frame-pointer -pthread pipeline.c -o pipeline
 *   ./pipeline EXTRA ALL    percent more work in checksum (a fifth of the time), and in every stage
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define STAGE __attribute__((noinline, noclone)) static uint64_t
enum { THREADS = 3, ROUNDS = 20, RECORDS = 1 << 18 };
static uint32_t records[THREADS][RECORDS];
static pthread_barrier_t round_end;
static long extra, all;

static inline uint64_t next(uint64_t x) { return x * 6364136223846793005u + 1442695040888963407u; }

STAGE generate(uint32_t *own, uint64_t x, long n) {
    for (long at = 0; at < n; at++) own[at % RECORDS] = (x = next(x)) >> 32;
    return x;
}

STAGE checksum(uint32_t *own, uint64_t x, long n) {
    for (long at = 0; at < n; at++) x = (x ^ own[at % RECORDS]) * 1099511628211u;
    return x;
}

STAGE look_up(uint32_t *own, uint64_t x, long n) {
    while (n--) x = next(x) + own[x >> 46];
    return x;
}

STAGE classify(uint32_t *own, uint64_t x, long n) {
    for (long at = 0; at < n; at++) {
        if (own[at % RECORDS] & 64) { x += at; __asm__ volatile(""); }
        else x ^= x >> 7;
    }
    return x;
}

STAGE histogram(uint32_t *own, uint64_t x, long n) {
    uint32_t bins[256] = {0};
    for (long at = 0; at < n; at++) bins[own[at % RECORDS] >> 24]++;
    return x + bins[x & 255];
}

STAGE reduce(uint32_t *own, uint64_t x, long n) {
    for (long at = 0; at < n; at++) x = (x + own[at % RECORDS]) % 1000003;
    return x;
}

static const struct { uint64_t (*run)(uint32_t *, uint64_t, long); long steps; } plan[] = {
    {checksum, 1400000}, {generate, 1000000},  {look_up, 40000},
    {classify, 300000},  {histogram, 1500000}, {reduce, 400000},
};

static void *work(void *own) {
    uint64_t x = generate(own, 1, RECORDS);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t at = 0; at < sizeof plan / sizeof *plan; at++)
            x = plan[at].run(own, x, plan[at].steps * all * (at ? 100 : extra) / 10000);
        pthread_barrier_wait(&round_end);
    }
    return (void *)x;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    extra = 100 + atol(argv[1]), all = 100 + atol(argv[2]);
    pthread_t threads[THREADS];
    pthread_barrier_init(&round_end, NULL, THREADS);
    for (int at = 0; at < THREADS; at++) pthread_create(&threads[at], NULL, work, records[at]);
    for (int at = 0; at < THREADS; at++) {
        void *result;
        pthread_join(threads[at], &result);
        printf("%p\n", result);
    }
}
