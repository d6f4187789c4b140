"""Serialises, compresses, searches and sums some records.

python3 archive.py EXTRA ALL    percent more work in crc32_z (a fifth of the time), and in all
"""

import json
import re
import sys
import zlib

extra, everything = (1 + int(percent) / 100 for percent in sys.argv[1:])
block = bytes(range(256)) * 4096
result = 0
for _ in range(20):
    for _ in range(12):
        result += zlib.crc32(memoryview(block)[: int(0.8 * len(block) * extra * everything)])
    records = [{"id": at, "name": f"n{at * 7919 % 1009}"} for at in range(int(5000 * everything))]
    text = json.dumps(sorted(records, key=lambda record: record["name"]))
    result += len(zlib.compress(text.encode())) + len(re.findall(r"n\d+7", text))
    result += len(json.loads(text))
print(result)
