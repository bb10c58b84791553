"""The first store format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SCHEMA = "_jointdb"


def required(name: str, kind: object) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        required("name", sa.String),
        required("log10_joint_size", sa.Double),
        required("plan", sa.ARRAY(sa.Integer)),
        schema=SCHEMA,
    )
    op.create_table(
        "variables",
        required("model_id", sa.Integer),
        required("position", sa.Integer),
        required("name", sa.String),
        required("states", sa.ARRAY(sa.String)),
        required("sql_name", sa.String),
        required("sql_type", sa.String),
        schema=SCHEMA,
    )
    op.create_table(
        "tables",
        required("model_id", sa.Integer),
        required("id", sa.Integer),
        required("kind", sa.String),
        required("view_name", sa.String),
        required("variables", sa.ARRAY(sa.Integer)),
        required("row_count", sa.BigInteger),
        required("log_total", sa.Double),
        required("log_least", sa.Double),
        schema=SCHEMA,
    )
    op.create_table(
        "cells",
        required("table_id", sa.Integer),
        required("cell", sa.BigInteger),
        required("weight", sa.String),
        required("p", sa.Double),
        sa.Column("log_p", sa.Double),
        schema=SCHEMA,
    )
    op.create_table(
        "questions",
        required("model_id", sa.Integer),
        required("view_name", sa.String),
        required("question", sa.String),
        schema=SCHEMA,
    )
