"""The DuckDB file: opening it, its schema, and reading and writing models.

Only `schema`, `alchemy`, `migrate` and `writer` import SQLAlchemy, so that a command that only reads starts quickly.
"""
