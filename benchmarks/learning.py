"""Learning a graph from cases that were drawn from a network, beside the peers.

    python -m benchmarks FOLDER --parts learn --learn alarm:20000,andes:20000

Run by itself, this is one learner in a process of its own. The time runs from the CSV file to a model with its tables,
and leaves out importing the library.
"""

import json
import math
import sys
import time
from pathlib import Path

from benchmarks.measure import duration, ratio, row, run, table
from benchmarks.tools import THREADS
from benchmarks.workloads import sized

JOBS = "alarm:500,alarm:20000,insurance:100000,water:100000,barley:100000,hepar2:100000,andes:20000,alarm:1000000"
"""Each is a network and a number of cases."""


def with_jointdb():
    import jointdb

    jointdb.connect().close()  # It imports DuckDB and SQLAlchemy only when they are first needed.

    def learn(cases):
        # Drawn cases have no blanks, and pathfinder has states called NA.
        return jointdb.connect(notify=lambda notice: None).learn(cases, "learned", not_blank="NA").edges

    return learn


def with_pyagrum(miic):
    import pyagrum

    pyagrum.setNumberOfThreads(THREADS)

    def learn(cases):
        learner = pyagrum.BNLearner(cases)
        if miic:
            learner.useMIIC()
        else:
            learner.useGreedyHillClimbing()
            learner.useScoreBIC()
        learner.useNoPrior()
        graph = learner.learnDAG()
        learner.useSmoothingPrior(1)
        learner.learnParameters(graph)
        return [(learner.nameFromId(parent), learner.nameFromId(child)) for parent, child in graph.arcs()]

    return learn


def with_pgmpy():
    from pgmpy.estimators import HillClimbSearch

    def learn(cases):
        return list(HillClimbSearch(read(cases)).estimate(scoring_method="bic-d", show_progress=False).edges())

    return learn


LEARNERS = {
    "jointdb": with_jointdb,
    "pyAgrum, hill climbing": lambda: with_pyagrum(miic=False),
    "pyAgrum, MIIC": lambda: with_pyagrum(miic=True),
    "pgmpy, hill climbing": with_pgmpy,
}
"""Each imports its library, and returns a function from a file to edges."""


def read(cases):
    import pandas

    return pandas.read_csv(cases, dtype="category", keep_default_na=False)


def bic(frame, edges):
    """Worked out with pandas, the same way for every learner."""

    def n_log_n(names):
        counts = frame.groupby(names, observed=True).size() if names else [len(frame)]
        return math.fsum(count * math.log(count) for count in counts)

    sizes, total = frame.nunique().to_dict(), 0.0
    for name in frame:
        parents = [parent for parent, child in edges if child == name]
        numbers = math.prod(sizes[parent] for parent in parents) * (sizes[name] - 1)
        total += n_log_n([*parents, name]) - n_log_n(parents) - numbers * math.log(len(frame)) / 2
    return total


def learn(subjects, options):
    table(
        "Learning a graph", "Cases", "Learner", "Time", "Ratio", "Peak", "BIC over the true graph's", "Missing", "Extra"
    )
    for subject, count in sized(subjects, options.learn):
        _compare(subject, count, options)


def _compare(subject, count, options):
    cases, label = subject.folder / "learn.csv", f"{subject.name}, {count:,}"
    subject.command("sample", "-n", count, "--seed", subject.seed, "-o", cases)
    lines = json.loads(subject.command("show", "--format", "json").output)["rows"]
    true = [(parent, line["variable"]) for line in lines for parent in line["parents"]]
    (truth := subject.folder / "true.json").write_text(json.dumps(true))
    ours = None
    for learner in list(LEARNERS)[: 1 + options.learning_peers]:
        patience = 3600 if learner == "jointdb" else options.patience
        done = run([sys.executable, "-m", "benchmarks.learning", "learn", cases, learner], patience)
        if done.failure:
            row(label, learner, done.failure[:40], *[""] * 5)
            continue
        [found] = done.lines
        (graph := subject.folder / "found.json").write_text(json.dumps(found["edges"]))
        [verdict] = run([sys.executable, "-m", "benchmarks.learning", "judge", cases, truth, graph], 3600).lines
        if learner == "jointdb":
            ours = found["seconds"]
        speed = duration(found["seconds"]), ratio(found["seconds"] / ours) if ours else "", f"{done.megabytes:,.0f} MB"
        row(label, learner, *speed, f"{verdict['bic']:+,.0f}", verdict["missing"], verdict["extra"])


def _timed(cases, learner):
    edges_from = LEARNERS[learner]()
    began = time.perf_counter()
    edges = edges_from(cases)
    return {"seconds": time.perf_counter() - began, "edges": edges}


def _judged(cases, *graphs):
    """Missing and extra edges ignore direction."""
    frame, (true, found) = read(cases), (json.loads(Path(graph).read_text()) for graph in graphs)
    wanted, got = set(map(frozenset, true)), set(map(frozenset, found))
    return {"bic": bic(frame, found) - bic(frame, true), "missing": len(wanted - got), "extra": len(got - wanted)}


if __name__ == "__main__":
    print(json.dumps({"learn": _timed, "judge": _judged}[sys.argv[1]](*sys.argv[2:])))
