"""Scoring and fitting: the tasks that take a table of cases."""
