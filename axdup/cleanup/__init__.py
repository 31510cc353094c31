"""From a report to free space: keep rules, the plan, verified actions, and their journal."""
