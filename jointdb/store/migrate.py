"""Bringing a file to the current format, in one transaction."""

import threading

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.ddl.impl import DefaultImpl

from jointdb.installation import shipped
from jointdb.store import views
from jointdb.store.writer import Writer

_ALEMBIC = threading.Lock()
"""Alembic keeps the running migration in module globals."""


class DuckDBImpl(DefaultImpl):
    """Defining the class registers the dialect with Alembic."""

    __dialect__ = "duckdb"


def upgrade(engine: sa.Engine) -> None:
    config = Config()
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    with _ALEMBIC, engine.begin() as connection:
        connection.execute(sa.schema.CreateSchema("_jointdb", if_not_exists=True))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        Writer(connection).create_catalogue(views.CATALOGUE)
