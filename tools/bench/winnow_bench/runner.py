"""Times entrants side by side."""

import contextlib
import pickle
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .entrants import Entrant
from .entrants.spelling import MissingOperatorError
from .operations import Problem
from .worker import EntrantError, Worker

# A spelling whose first call is this much slower than another's warm one gets no second call.
HOPELESS_FACTOR = 4
HOPELESS_SECONDS = 30e-3
FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Budget:
    rounds: int
    turn_seconds: float


@dataclass
class Result:
    """The median time of the fastest spelling with the right answer, if there is one."""

    seconds: float | None = None
    spelling: str = ""
    # Why each rejected spelling was rejected.
    failures: dict[str, str] = field(default_factory=dict)
    skipped: str = ""
    scratch_bytes: int | None = None


class Runner:
    def __init__(self, patience_seconds: float = 15) -> None:
        self.patience_seconds = patience_seconds
        self.workers: dict[Entrant, Worker] = {}
        self.directory = tempfile.TemporaryDirectory(prefix="winnow-bench-")
        self.problem_path = Path(self.directory.name) / "problem.pickle"

    def close(self) -> None:
        for worker in self.workers.values():
            worker.stop()
        self.directory.cleanup()

    def worker(self, entrant: Entrant) -> Worker:
        return self.workers.setdefault(entrant, Worker(entrant, self.patience_seconds))

    def version(self, entrant: Entrant) -> str:
        try:
            return str(self.worker(entrant).exchange("version"))
        except EntrantError as error:
            return f"did not start ({error})"

    def measure(
        self,
        problem: Problem,
        entrants: Sequence[Entrant],
        budget: Budget,
        known_spellings: Mapping[Entrant, str] | None = None,
    ) -> dict[Entrant, Result]:
        """If the first entrant lacks the operator, the others are left out."""
        with self.problem_path.open("wb") as file:
            pickle.dump(problem, file, pickle.HIGHEST_PROTOCOL)
        results = {}
        for entrant in entrants:
            known = (known_spellings or {}).get(entrant, "")
            results[entrant] = self.choose_spelling(self.worker(entrant), budget, known)
            if results[entrants[0]].skipped:
                return results
        self.take_turns({e: result for e, result in results.items() if result.spelling}, budget)
        return results

    def choose_spelling(self, worker: Worker, budget: Budget, known: str) -> Result:
        result = Result()
        try:
            names = worker.load(self.problem_path)
        except EntrantError as error:
            return Result(failures={"start": str(error)})
        names = [known] if known in names else names
        times: dict[str, float] = {}
        for name in names:
            try:
                first_call = worker.ask("prepare", name)
                hopeless = max(
                    HOPELESS_FACTOR * min(times.values(), default=first_call), HOPELESS_SECONDS
                )
                if len(names) == 1 or first_call > hopeless:
                    times[name] = first_call
                else:
                    times[name] = statistics.median(
                        worker.ask("sample", name, budget.turn_seconds / 2)
                    )
            except MissingOperatorError as error:
                return Result(skipped=str(error))
            except EntrantError as error:
                result.failures[name] = str(error)
        result.spelling = min(times, key=times.__getitem__, default="")
        return result

    def take_turns(self, results: Mapping[Entrant, Result], budget: Budget) -> None:
        """Round after round, so that a drift in the machine's speed hits all alike."""
        samples: dict[Entrant, list[float]] = {entrant: [] for entrant in results}
        for round_number in range(budget.rounds):
            for entrant, taken in list(samples.items()):
                if (
                    round_number >= FEWEST_ROUNDS
                    and min(taken) > budget.rounds * budget.turn_seconds
                ):
                    continue  # one call of it takes longer than all its turns should
                result = results[entrant]
                try:
                    taken += self.worker(entrant).ask(
                        "sample", result.spelling, budget.turn_seconds
                    )
                except EntrantError as error:
                    result.failures[result.spelling] = str(error)
                    del samples[entrant]
        for entrant, taken in samples.items():
            result = results[entrant]
            result.seconds = statistics.median(taken)
            with contextlib.suppress(EntrantError):
                result.scratch_bytes = self.worker(entrant).ask("scratch_bytes", result.spelling)
