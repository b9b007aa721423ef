"""An entrant whose spellings of argmax go wrong in each way that a real peer's can."""

import os
import time

from winnow_bench.entrants.spelling import MissingOperatorError, from_python


def spellings(problem, _threads):
    def spelling(call, answer=problem.expected):
        return lambda: from_python(problem, call, lambda: answer)

    def missing():
        raise MissingOperatorError("no such operator")

    if problem.case.label == "missing":
        return {"missing": missing}
    return {
        "fast": spelling(lambda: None),
        "slow": spelling(lambda: time.sleep(0.05)),
        "wrong": spelling(lambda: None, [problem.expected[0] - 1]),
        "raises": spelling(lambda: 1 / 0),
        "crashes": spelling(lambda: os._exit(7)),
        "hangs": spelling(lambda: time.sleep(600)),
    }
