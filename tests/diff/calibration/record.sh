#!/bin/sh
# Usage: [PAUSE=SECONDS] record.sh DIR [RUNS]
#   Builds ledger.cpp twice and records it. Needs g++, perf and samply.
# DIR/a/runN: the first build. DIR/a/slowN: the same, with hash_memos doing 20% more work.
# DIR/b/runN: the second build.
set -e
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/a" "$1/b"
cd "$1"
for build in a b; do
    cp "$here/ledger.cpp" $build/
    [ $build = b ] && changed=-DCHANGED || changed=
    (cd $build && g++ -O2 -g -fno-omit-frame-pointer $changed -o ledger ledger.cpp)
done
record() {
    perf record -q -F 6500 -e cpu-clock -g -o perf.data "$1/ledger" "$3" >/dev/null
    samply import perf.data --save-only -o "$1/$2.json.gz" >/dev/null 2>&1
    rm perf.data
}
for run in $(seq -w "${2:-18}"); do
    record a "run$run" 0
    record a "slow$run" 20
    record b "run$run" 0
    sleep "${PAUSE:-0}"
done
