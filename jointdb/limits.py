"""The stated limits. docs/limits.md explains each to users."""

MAX_TABLE_ROWS = 10_000_000
"""Rows that one table may hold, or expand to."""

MAX_KEY_BITS = 62
"""The states of one row are packed into one BIGINT, each variable taking whole bits."""
