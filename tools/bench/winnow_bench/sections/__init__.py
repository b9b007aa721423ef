"""The parts of the page, in its order. Each can be run alone."""

from . import exports, fused_tails, model_tails, plugin, rows, scaling, sweep, threads, tiny

SECTIONS = {
    section.name: section
    for section in (
        rows.CORE,
        rows.REAL,
        rows.FAMILY,
        model_tails.SECTION,
        exports.SECTION,
        fused_tails.SECTION,
        plugin.SECTION,
        threads.SECTION,
        tiny.SECTION,
        sweep.SECTION,
        scaling.SECTION,
    )
}
