from tests.record.stand_ins import tools, work  # noqa: F401
