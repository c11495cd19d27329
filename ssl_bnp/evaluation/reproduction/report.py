"""Writes the page of results, with its figures and a CSV file of every cell."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from urllib.parse import quote

from ssl_bnp.evaluation.metrics import ClipScore
from ssl_bnp.evaluation.reproduction.experiments import (
    ABLATIONS,
    COUNTING,
    DEFAULT,
    DEFAULT_ABLATION,
    EXPERIMENTS,
    NOISE_TYPES,
    NOISES,
    PEERS,
    PUBLISHED_RMSE,
    TABLES,
    Condition,
    Experiment,
    whole_systems,
)
from ssl_bnp.evaluation.reproduction.figures import draw
from ssl_bnp.evaluation.reproduction.findings import Finding, cross_findings, ring_findings
from ssl_bnp.evaluation.reproduction.page import PAGE
from ssl_bnp.evaluation.reproduction.runs import Outcome


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _percent(share: float) -> str:
    return f"{100 * share:.0f}"


def _degrees(angle: float, digits: int = 1) -> str:
    return "none" if math.isnan(angle) else f"{math.degrees(angle):.{digits}f}"


def _cell(score: ClipScore) -> str:
    return f"{_percent(score.success)} / {_degrees(score.rmse)}"


def _findings(findings: Sequence[Finding]) -> str:
    rows = ((claim, here, "yes" if holds else "**no**") for claim, here, holds in findings)
    return _table(("The paper", "Here", "Reproduced"), rows)


def _rmse_beside_published(outcome: Outcome) -> str:
    systems, rows = whole_systems(TABLES), []
    for title, condition, published in zip(TABLES.panels, TABLES.conditions, PUBLISHED_RMSE.values()):
        cells = [_degrees(outcome.score([condition], system).rmse, 2) for system in systems]
        beside = [f"{ours} ({theirs:.2f})" for ours, theirs in zip(cells, published)]
        rows.append([title, *beside, *cells[len(beside) :]])
    return _table(["Talkers", *systems], rows)


def _success_and_misses(outcome: Outcome) -> str:
    systems, rows = whole_systems(TABLES), []
    groups = {title: list(panel.values()) for title, panel in TABLES.panels.items()}
    for title, conditions in (groups | {"All": TABLES.conditions}).items():
        scores = [outcome.score(conditions, system) for system in systems]
        rows.append([title, *(f"{_percent(s.success)} / {_degrees(s.rmse_all)}" for s in scores)])
    return _table(["Talkers", *systems], rows)


def _sweep(outcome: Outcome, experiment: Experiment) -> str:
    """A column for each value on the axis, over all panels; for noise types, one for each panel."""
    columns: dict[str, list[Condition]] = {}
    for title, panel in experiment.panels.items():
        for value, condition in panel.items():
            columns.setdefault(title if experiment is NOISE_TYPES else f"{value:g}", []).append(condition)
    rows = (
        [system, *(_cell(outcome.score(conditions, system)) for conditions in columns.values())]
        for system in experiment.systems
    )
    return _table(["noise" if experiment is NOISE_TYPES else experiment.axis, *columns], rows)


def _counting(outcome: Outcome) -> str:
    tables = []
    for title, panel in COUNTING.panels.items():
        columns = {f"{count:g}": [each] for count, each in panel.items()} | {"All": list(panel.values())}
        rows = []
        for system in whole_systems(COUNTING):
            scores = [outcome.score(conditions, system) for conditions in columns.values()]
            counted = ["told" if system in PEERS else _percent(s.count_accuracy) for s in scores]
            rows.append([system, *(f"{right} / {_percent(s.success)}" for right, s in zip(counted, scores))])
        tables.append(f"{title}:\n\n{_table(['talkers', *columns], rows)}")
    return "\n\n".join(tables)


def _ablation(outcome: Outcome) -> str:
    columns = {"ring (ahb), Tables II to IV": ("ahb", TABLES.conditions)}
    columns |= {f"cross (dma), {title}": ("dma", list(panel.values())) for title, panel in COUNTING.panels.items()}
    rows = (
        [
            name or "whole",
            *(_cell(outcome.score(each, name or method)) for method, each in columns.values()),
        ]
        for name in ("", *ABLATIONS, DEFAULT, DEFAULT_ABLATION)
    )
    return _table(["variant", *columns], rows)


def _write_csv(outcome: Outcome, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        settings = ("experiment", "talkers", "rt60_s", "snr_db", "noise", "system")
        shares = ("success", "count_accuracy", "recall", "precision")
        writer.writerow((*settings, *shares, "rmse_deg", "rmse_all_deg"))
        for experiment in EXPERIMENTS:
            for each in experiment.conditions:
                for system in experiment.systems:
                    score = outcome.score([each], system)
                    figures = [getattr(score, share) for share in shares]
                    figures += [math.degrees(score.rmse), math.degrees(score.rmse_all)]
                    cells = ["" if math.isnan(figure) else round(figure, 3) for figure in figures]
                    writer.writerow((experiment.name, each.talkers, each.rt60, each.snr, each.noise, system, *cells))


def write_report(outcome: Outcome, page: Path, folder: Path, credit: str) -> None:
    """The page links to `folder` as if that lay beside it. `credit` says whose speech was used."""
    folder.mkdir(exist_ok=True)
    _write_csv(outcome, folder / "scores.csv")
    sweeps = {}
    for experiment in EXPERIMENTS:
        if experiment is not TABLES:
            draw(experiment, outcome, folder / f"{experiment.name}.png")
            table = _counting(outcome) if experiment is COUNTING else _sweep(outcome, experiment)
            sweeps[experiment.name.replace("-", "_")] = table
    plain_credit = re.sub(r"([\\`*_\[\]<>&|~$])", r"\\\1", " ".join(credit.split()))
    text = Template(PAGE).substitute(
        sweeps,
        folder=quote(folder.name),
        default=DEFAULT,
        trials=outcome.trials,
        seed=outcome.seed,
        speech=f"{outcome.voices} recordings" + (f" from {plain_credit}" if credit else ""),
        margin=min(round(100 / math.sqrt(outcome.trials)), 50),
        stand_ins=", ".join(f"{noise} for {name}" for noise, name in NOISES.items() if noise != name),
        ring_findings=_findings(ring_findings(outcome)),
        cross_findings=_findings(cross_findings(outcome)),
        rmse=_rmse_beside_published(outcome),
        success=_success_and_misses(outcome),
        ablation=_ablation(outcome),
    )
    page.write_text(text, encoding="utf-8")
