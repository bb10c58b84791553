"""A SQL-backed store for probability tables.

>>> import jointdb
>>> network = jointdb.Network()
>>> network.add("Cold", {"No": 90, "Yes": 10})
>>> network.add("Sneezed", {"No": {"No": 97, "Yes": 3}, "Yes": {"No": 14, "Yes": 86}}, parents=["Cold"])
>>> with jointdb.connect() as db:
...     db.save("cold", network).query("Cold", given={"Sneezed": "Yes"}, exact=True)["Yes"]
Fraction(86, 113)
"""

from jointdb.api.database import Database, check, connect
from jointdb.api.model import Model
from jointdb.engines.rows import Rows
from jointdb.errors import (
    ImpossibleEvidenceError,
    InputError,
    JointDBError,
    QuestionError,
    SQLError,
    StoreError,
    TooLargeError,
    UnknownNameError,
)
from jointdb.examples import example
from jointdb.network import Network
from jointdb.noisy import NoisyMax, NoisyOr
from jointdb.question import Not
from jointdb.results import Marginals, Posterior, Sensitivity

__all__ = [
    "Database",
    "ImpossibleEvidenceError",
    "InputError",
    "JointDBError",
    "Marginals",
    "Model",
    "Network",
    "NoisyMax",
    "NoisyOr",
    "Not",
    "Posterior",
    "QuestionError",
    "Rows",
    "SQLError",
    "Sensitivity",
    "StoreError",
    "TooLargeError",
    "UnknownNameError",
    "check",
    "connect",
    "example",
]
