"""About a second of the interpreter's usual work: JSON, regular expressions, calls and sorting."""

import collections
import json
import re


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


items = [{"id": i, "name": f"n{i}", "v": [j * 1.5 for j in range(10)]} for i in range(20000)]
text = json.dumps(items)
json.loads(text)
collections.Counter(re.findall(r"\w+", text))
fib(31)
sorted(str(i * 7919 % 100003) for i in range(200000))
