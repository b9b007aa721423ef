import time

import pytest
from winnow_bench import load, page
from winnow_bench.cases import Case
from winnow_bench.comparison import Comparison, mean_ratio
from winnow_bench.entrants import ENGINES, FLOOR, PEERS, RIVALS, TAILORED, WINNOW
from winnow_bench.report import Report
from winnow_bench.runner import Result
from winnow_bench.sections import SECTIONS, scaling, threads


def comparison(own, floor=0.1, peers=(8, 4, None), engines=(None, None)):
    seconds = zip((WINNOW, FLOOR, *PEERS, *ENGINES), (own, floor, *peers, *engines), strict=True)
    case = Case("argmax", "f32", (1,), target=4)
    return Comparison(case, {entrant: Result(time) for entrant, time in seconds})


@pytest.mark.parametrize(
    ("measured", "ratio", "verdict"),
    [
        (comparison(1), 4, "reached"),
        (comparison(2), 2, "short"),
        (comparison(2, floor=1.6), 2, "at the floor"),
        (comparison(2, floor=1.5), 2, "short"),
        (comparison(5), 0.8, "short; loses to PyTorch"),
        (comparison(1, engines=(2, 0.5)), 4, "reached; loses to OpenVINO"),
        (comparison(1, peers=(None, None, None)), None, "no peer's time"),
    ],
)
def test_verdicts(measured, ratio, verdict):
    assert (measured.ratio, measured.verdict) == (ratio, verdict)


def test_further_rivals_lower_the_mean_and_can_cost_a_target():
    row = comparison(1, engines=(2, 9))
    row = Comparison(row.case, {**row.results, TAILORED: Result(0.5)})
    means = [mean_ratio([row], rivals) for rivals in (PEERS, PEERS + ENGINES, RIVALS)]
    assert means == pytest.approx([4, 2, 0.5])
    assert (row.reaches_target(), row.reaches_target(RIVALS)) == (True, False)
    assert row.verdict == "reached; loses to Tailored NumPy"


def test_a_wrong_answer_is_a_failure_and_has_no_part_in_the_mean():
    failed = Comparison(comparison(1).case, {WINNOW: Result(failures={"ArgMax": "wrong answer"})})
    assert failed.verdict == "FAILED: wrong answer"
    assert mean_ratio([failed, comparison(2), comparison(0.5)]) == pytest.approx(4)


@pytest.mark.parametrize(
    ("one", "two", "floor_of_two", "verdict"),
    [
        (1, 0.6, 0.1, "reached"),
        (1, 0.7, 0.1, "short"),
        (1, 0.7, 0.6, "at the floor"),
        (1e-5, 1.05e-5, 1e-6, "no slower"),
        (1e-5, 1.2e-5, 1e-5, "slower for having threads"),
    ],
)
def test_thread_verdicts(one, two, floor_of_two, verdict):
    assert threads.verdict(one, two, floor_of_two) == verdict


def test_scaling_limits():
    growth = next(scaling.growths())
    assert scaling.time_limit(growth, floor_growth=8) == 12.5
    assert scaling.time_limit(growth, floor_growth=20) == 25
    assert scaling.memory_faults(growth, 64, 64) == []
    assert scaling.memory_faults(growth, 64, 640) == ["scratch grows with the rows"]
    assert scaling.memory_faults(growth, 1 << 24, 1 << 24) == ["copies the tensor"]


def test_a_section_is_renewed_and_the_others_are_kept_in_order(tmp_path):
    for name, figures in (("sweep", "old sweep"), ("core", r"core {0} \1"), ("sweep", "new sweep")):
        page.write_section(tmp_path, list(SECTIONS), SECTIONS[name], Report(figures), {"A": "1"})
    text = (tmp_path / page.PAGE).read_text(encoding="utf-8")
    assert "old sweep" not in text
    assert text.index(r"core {0} \1") < text.index("new sweep") < text.index("## Method")
    assert text.count("## The core operators") == 1


@pytest.mark.parametrize(("ticks", "seen"), [(10, False), (500, True)])
def test_other_programs_are_noticed(monkeypatch, ticks, seen):
    monkeypatch.setattr(load, "foreign_ticks", lambda: ticks)
    assert load.Watch(time.monotonic() - 5, 0).saw_other_work() == seen
