"""The results of the latest full run, for tuning without the peers. They never reach the page."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from .cases import Case, cache_directory
from .entrants import Entrant
from .runner import Result


def path_of(case: Case) -> Path:
    return cache_directory() / "times" / hashlib.sha256(case.description.encode()).hexdigest()[:24]


def recall(case: Case) -> dict[str, Result]:
    """By the entrant's name."""
    try:
        saved = json.loads(path_of(case).read_text(encoding="utf-8"))
        return {name: Result(seconds, spelling) for name, (seconds, spelling) in saved.items()}
    except (OSError, ValueError):
        return {}


def remember(case: Case, results: Mapping[Entrant, Result]) -> None:
    merged = recall(case) | {entrant.name: result for entrant, result in results.items()}
    saved = {name: (result.seconds, result.spelling) for name, result in merged.items()}
    path_of(case).parent.mkdir(parents=True, exist_ok=True)
    path_of(case).write_text(json.dumps(saved), encoding="utf-8")
