"""What editing costs, and what history, other models and a path cost a question."""

import json
import shutil
import sys

from benchmarks.measure import duration, jointdb, ratio, row, run, table, typical
from benchmarks.workloads import given

_EDITS = """
import json, os, random, statistics, sys, time, jointdb
store, bif, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
jointdb.connect().load(jointdb.example("cold", store + ".cold")).set("Cold=Yes", 0.5)  # Imports are not timed.
with jointdb.connect(store) as db:
    began = time.perf_counter(); model = db.load(bif); load = time.perf_counter() - began
    network, chance, times, size = model.network(), random.Random(1), [], os.path.getsize(store)
    tables = [table for table in network.tables if len(network.states[table.variables[-1]]) > 1]
    while len(times) < count:
        states = {name: chance.choice(network.states[name]) for name in chance.choice(tables).variables}
        began = time.perf_counter()
        try:
            if model.set(dict([states.popitem()]), chance.randint(1, 999) / 1000, given=states):
                times.append(time.perf_counter() - began)
        except jointdb.InputError:  # The state was certain, so the others have no proportions.
            pass
print(json.dumps({"load": load, "set": statistics.median(times), "added": os.path.getsize(store) - size}))
"""
_CALLS = """
import statistics, sys, time, jointdb
name, (target, given), stores = sys.argv[1], eval(sys.argv[2]), sys.argv[3:]
timed = [(jointdb.connect(store, read_only=True)[name], []) for store in stores]
for _ in range(101):
    for model, times in timed:
        began = time.perf_counter(); model.query(target, given=given); times.append(time.perf_counter() - began)
print([statistics.median(times) for _, times in timed])
"""
_ROUNDS = 41
_NEIGHBOURS = 9


def editing(subjects, options):
    largest = sorted(subjects, key=lambda subject: -subject.bif.stat().st_size)
    named = {subject.name: subject for subject in subjects}
    edited, focus = named.get("munin", largest[0]), named.get(options.focus, largest[-1])

    table(f"{options.edits:,} single edits, from Python", "Network", "`load`", "`set`", "Ratio", "The store grows by")
    histories = {}
    for subject in dict.fromkeys([edited, focus]):
        store = histories[subject] = subject.folder / f"edited_{subject.name}.duckdb"
        done = run([sys.executable, "-c", _EDITS, store, subject.bif, options.edits], 3600)
        if done.failure:
            raise RuntimeError(done.failure)
        found = json.loads(done.output)
        load, edit = found["load"], found["set"]
        row(subject.name, duration(load), duration(edit), ratio(edit / load), f"{found['added'] / 1e6:.1f} MB")

    table("What else a store holds", "Question", "Alone", "Whole command", "Ratio", "From Python", "Ratio")
    for subject, store in histories.items():
        # The edits change which cells are zero, so the store to compare with holds the same numbers and no history.
        jointdb("export", subject.name, latest := subject.folder / f"latest_{subject.name}.xmlbif", "--db", store)
        jointdb("load", latest, "--name", subject.name, "--db", alone := latest.with_suffix(".duckdb"))
        _compare(f"{subject.name}, with {options.edits:,} versions", subject, alone, store)
    neighbours = [subject for subject in largest if subject is not focus][:_NEIGHBOURS]
    crowded = shutil.copy(focus.store, focus.folder / "crowded.duckdb")
    for subject in neighbours:
        jointdb("load", subject.bif, "--db", crowded)
    _compare(f"{focus.name}, beside {len(neighbours)} other networks", focus, focus.store, crowded)

    table("A path, whole command", "Question", "Stored", "From the path", "Ratio")
    jointdb("example", "cold", cold := focus.folder / "cold")
    jointdb("load", cold, "--db", store := focus.folder / "cold.duckdb")
    jointdb("export", focus.name, folder := f"{focus.folder / 'tables'}/", "--db", focus.store)
    [(target, findings)] = focus.questions(1, 5)
    for name, path, place, question in (
        ("cold", cold, store, ["Cold", "-g", "Sneezed=Yes"]),
        (focus.name, folder, focus.store, [target, *given(findings)]),
    ):
        stored, read = _in_turn(["query", name, *question, "--db", place], ["query", path, *question])
        row(name, duration(stored), duration(read), ratio(read / stored))


def _compare(label, subject, alone, other):
    [(target, findings)] = subject.questions(1, 5)
    words = ["query", subject.name, target, *given(findings), "--db"]
    first, second = _in_turn([*words, alone], [*words, other])
    calls = json.loads(run([sys.executable, "-c", _CALLS, subject.name, (target, findings), alone, other], 900).output)
    row(
        label,
        duration(first),
        duration(second),
        f"{second / first:.2f}x",
        duration(calls[1]),
        f"{calls[1] / calls[0]:.2f}x",
    )


def _in_turn(*commands):
    """The typical seconds of each command. They take turns, so that a busy spell slows all alike."""
    rounds = [[jointdb(*words) for words in commands] for _ in range(_ROUNDS)]
    return [typical(runs).seconds for runs in zip(*rounds, strict=True)]
