"""The Firefox Profiler's processed format, and what it shares with the raw Gecko one."""
