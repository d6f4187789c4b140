"""Recording a program with perf or samply: `plan.make_plan`, then `recording.record`."""
