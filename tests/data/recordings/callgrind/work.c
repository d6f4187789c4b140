#include <stdio.h>
#include <stdlib.h>
#include "mix.h"

__attribute__((noinline)) unsigned checksum(unsigned count) {
    unsigned sum = 1;
    for (unsigned i = 0; i < count; i++)
        sum = mix(sum, i);
    return sum;
}

__attribute__((noinline)) unsigned count_odd(unsigned count) {
    unsigned odd = 0;
    for (unsigned i = 0; i < count; i++)
        odd += i * i / 7 % 2;
    return odd;
}

__attribute__((noinline)) unsigned fib(unsigned n) {
    return n < 2 ? checksum(3) : fib(n - 1) + fib(n - 2);
}

int main(int argc, char **argv) {
    unsigned scale = argc > 1 ? atoi(argv[1]) : 1;
    unsigned sum = checksum(100000);
    sum += count_odd(20000 * scale);
    sum += fib(10);
    printf("%u\n", sum);
    return 0;
}
