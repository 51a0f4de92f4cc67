"""Each workload as a skilled user writes it in each other system.

A module here has `spellings(name)`, which gives its ways to do the workload, each by a label; `adopt`, which
turns torch's inputs into its own without a copy; and `wait`, which returns once a result is ready.
"""
