// A workload for calibrating the comparison on real runs. -DCHANGED makes the second build:
//   lookup_accounts  is slower (a division replaces a mask, and it probes twice)
//   parse_amounts    is faster (it skips a redundant pass)
//   interest         is inlined into accrue, and costs the same
// The argument is the percentage of extra work for hash_memos, a small planted slowdown.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define KEEP __attribute__((noipa))
#ifdef CHANGED
#define MAYBE_INLINE inline
#else
#define MAYBE_INLINE KEEP
#endif

namespace ledger {

inline uint64_t next(uint64_t &state) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

KEEP uint64_t lookup_accounts(const std::vector<uint32_t> &table, uint64_t key, int count) {
    for (int i = 0; i < count; i++) {
#ifdef CHANGED
        key = table[(key * 31 + i) % table.size()];
        key += table[key % table.size()];
#else
        key = table[(key * 31 + i) & (table.size() - 1)];
#endif
    }
    return key;
}

KEEP uint64_t parse_amounts(const char *text, size_t size) {
    uint64_t value = 0;
#ifdef CHANGED
    const int passes = 1;
#else
    const int passes = 3;
#endif
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < size; i++)
            value = (value * 10 + text[i]) % 1000003;
    return value;
}

static MAYBE_INLINE double interest(double balance) {
    return balance / (1.0 + 0.0001 * balance) / 1.00001 + 0.5;
}

KEEP double accrue(double balance, int days) {
    for (int day = 0; day < days; day++)
        balance = interest(balance);
    return balance;
}

// Bound by memory: it feels other programs on the machine more than the rest does.
KEEP uint32_t follow_transfers(const std::vector<uint32_t> &links, uint32_t at, int steps) {
    while (steps--)
        at = links[at];
    return at;
}

KEEP uint64_t hash_memos(uint64_t state, int count) {
    for (int i = 0; i < count; i++)
        state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15u + i;
    return state;
}

KEEP uint32_t sort_entries(uint64_t seed) {
    std::vector<uint32_t> entries(20000);
    for (auto &entry : entries)
        entry = next(seed);
    std::sort(entries.begin(), entries.end());
    return entries[100];
}

KEEP double total_balances(const std::vector<uint32_t> &table, int passes) {
    double sum = 0;
    while (passes--)
        for (uint32_t value : table)
            sum += value * 0.01;
    return sum;
}

}  // namespace ledger

int main(int argc, char **argv) {
    using namespace ledger;
    int extra = argc > 1 ? atoi(argv[1]) : 0;
    uint64_t seed = 1;
    std::vector<uint32_t> table(4096), links(1 << 21);
    for (auto &value : table)
        value = next(seed);
    for (size_t i = 0; i < links.size(); i++)
        links[i] = (i * 1664525 + 1013904223) % links.size();
    std::string text(50000, '7');
    double sum = 0;
    uint32_t at = 0;
    for (int round = 0; round < 100; round++) {
        sum += lookup_accounts(table, round, 250000);
        sum += parse_amounts(text.data(), text.size());
        sum += accrue(round, 60000);
        sum += at = follow_transfers(links, at, 10000);
        sum += hash_memos(round, 3500 * (100 + extra));
        sum += sort_entries(round);
        sum += total_balances(table, 200);
    }
    printf("%g\n", sum);
}
