"""Judging a finished network on cases that have blanks.

The fit takes a blank for an average case, but the network sums over the states that it may hide. The two agree on a
whole row. They differ where a telling column is blank, and most where it is blank for some classes only.
"""

from collections.abc import Sequence

from jointdb.cases.distinct import described
from jointdb.engines.duck import DuckEngine
from jointdb.errors import ignore
from jointdb.inference.cases import posteriors
from jointdb.inference.context import unstored
from jointdb.learning.target.folds import Folds
from jointdb.learning.target.passes import HeldOut
from jointdb.model.network import Network

_LEAST_PROBABILITY = "1e-300"


def judge(local: DuckEngine, network: Network, names: Sequence[str], target: int, folds: Folds) -> HeldOut:
    """How the network does on the folds' `checked` cases. `names` are numbered as the folds' columns are."""
    with local.scope(), folds.engine.scope():
        context = unstored(local, "learned", network, ignore, lasting=False)
        positions = [context.catalog.positions[name] for name in names]
        predictors = {at: position for at, position in enumerate(positions) if at != target}
        codes = ", ".join(f"f{at} AS f{position}" for at, position in predictors.items())
        rows = f"(SELECT CAST(slot AS BIGINT) AS id, * FROM {folds.table} WHERE {folds.checked} > 0)"
        table = folds.engine.keep(f"SELECT id, n, {codes} FROM {rows} AS checked")
        cases = described(folds.engine, table, {at: context.catalog.sizes[at] for at in sorted(predictors.values())})
        shares = posteriors.share_columns(folds.classes)
        own = f"CASE y {' '.join(f'WHEN {state} THEN {share}' for state, share in enumerate(shares))} END"
        scored = (
            f"SELECT *, {posteriors.top_share(shares)} AS top FROM {rows} AS checked "
            f"JOIN {posteriors.posterior(context, cases, positions[target])} AS found USING (id)"
        )
        loss = f"-n * ln(greatest({own}, {_LEAST_PROBABILITY}))"
        right = f"CASE WHEN y + 1 = {posteriors.best_code(shares, 'top')} THEN n ELSE 0e0 END"
        sums = ", ".join(f"sum({folds.exact(term)})" for term in ("n", loss, right))
        return HeldOut(*folds.engine.fetch(f"SELECT {sums} FROM ({scored}) AS scored")[0])


def corrected(held: HeldOut, fit: HeldOut, network: HeldOut) -> HeldOut:
    """The fit's held-out result, moved by as much as the network differs from the fit on the checked cases."""
    scale = held.cases / fit.cases
    right = held.right + scale * (network.right - fit.right)
    return HeldOut(held.cases, max(held.loss + scale * (network.loss - fit.loss), 0), min(max(right, 0), held.cases))
