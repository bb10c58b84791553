"""The store's tables. A change here needs a revision in `migrations/`, and a new `file.FORMAT`."""

import sqlalchemy as sa

metadata = sa.MetaData(schema="_jointdb")

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("log10_joint_size", sa.Double, nullable=False),
    # `Catalog.order`, flattened. It is derived from the tables, and no answer depends on it.
    sa.Column("plan", sa.ARRAY(sa.Integer), nullable=False),
)

variables = sa.Table(
    "variables",
    metadata,
    sa.Column("model_id", sa.Integer, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("states", sa.ARRAY(sa.String), nullable=False),
    sa.Column("sql_name", sa.String, nullable=False),
    sa.Column("sql_type", sa.String, nullable=False),
)

tables = sa.Table(
    "tables",
    metadata,
    sa.Column("model_id", sa.Integer, nullable=False),
    sa.Column("id", sa.Integer, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("view_name", sa.String, nullable=False),
    sa.Column("variables", sa.ARRAY(sa.Integer), nullable=False),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    sa.Column("log_total", sa.Double, nullable=False),
    sa.Column("log_least", sa.Double, nullable=False),
)

# Every weight of every model. `cell` packs the positions of the row's states (see `catalog.shifts`), `weight` is the
# number as typed, and `p` is normalised. `log_p` is NULL unless `p` is too small for a double to hold well.
cells = sa.Table(
    "cells",
    metadata,
    sa.Column("table_id", sa.Integer, nullable=False),
    sa.Column("cell", sa.BigInteger, nullable=False),
    sa.Column("weight", sa.String, nullable=False),
    sa.Column("p", sa.Double, nullable=False),
    sa.Column("log_p", sa.Double),
)

# The questions behind `--save-as` views, as JSON, so that each view can be written again when its model changes.
questions = sa.Table(
    "questions",
    metadata,
    sa.Column("model_id", sa.Integer, nullable=False),
    sa.Column("view_name", sa.String, nullable=False),
    sa.Column("question", sa.String, nullable=False),
)
