"""Alembic's entry point. `jointdb.store.migrate` supplies the connection, inside its own transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="_jointdb")
context.run_migrations()
