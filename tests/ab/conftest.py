from tests.record.stand_ins import real_perf, tools, work  # noqa: F401
