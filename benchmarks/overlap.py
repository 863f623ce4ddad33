"""How often the check for shared patients refuses separate cohorts, and how often it detects copies."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import xtile_widget as xt
from support.shared_data import shared_table
from support.signature_cohorts import QUICK
from xtile_widget.cutpoints.inference.overlap import refuse_shared_patients

MARKERS = ("pgr", "age", "nodes", "size")
OUTCOME = {"time": "years", "event": "relapse"}


def is_refused(call: Callable[[], object]) -> bool:
    try:
        call()
    except xt.InputError as error:
        if not any(words in str(error) for words in ("train", "also helped")):
            raise
        return True
    return False


def cutpoint_trials() -> Iterator[tuple[str, str, bool]]:
    """Random subsets of GBSG2, with no ids and no column but the marker, the time and the status."""
    whole, rng = xt.example(), np.random.default_rng(0)
    for marker in MARKERS:
        table = whole[[marker, "rfstime", "status"]]
        for trial in range(400):
            rows, size = rng.permutation(len(table)), rng.integers(60, 340)
            first, rest = table.iloc[rows[:size]], table.iloc[rows[size:]]
            seconds = {"separate": rest[: rng.integers(60, 340)]}
            if trial < 40:
                is_early = first["rfstime"] <= 1500
                seconds |= {
                    "copy": first[::-1],
                    "copy of half": first[::2],
                    "copy in years": first.assign(rfstime=first["rfstime"] / 365.25),
                    "copy of half in years": first.assign(rfstime=first["rfstime"] / 365.25)[::2],
                    "copy censored early": first.assign(
                        rfstime=first["rfstime"].clip(upper=1500), status=first["status"] * is_early
                    ),
                    "copy with a rescaled marker": first.assign(**{marker: first[marker] * 2.5 + 0.1}),
                }
            training = xt.XTile(first.reset_index(drop=True), marker, "rfstime", "status").cohort
            for name, second in seconds.items():
                cohort = xt.XTile(second.reset_index(drop=True), marker, "rfstime", "status").cohort
                yield name, "cut-points", is_refused(partial(refuse_shared_patients, training, cohort))


def renamed(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(index="copy of {}".format)


def signature_trials(trials: int = 40, separate_cohorts: int = 5) -> Iterator[tuple[str, str, bool]]:
    """Random subsets of NKI295, with 500 of its genes."""
    genes = shared_table("nki295_expression", index_col="sample")
    clinical = shared_table("nki295_clinical", index_col="sample")
    clinical = pd.DataFrame({"years": clinical["dm_years"], "relapse": clinical["dm_event"]})
    rng = np.random.default_rng(0)
    for _ in range(trials):
        expression = genes.iloc[:, rng.choice(genes.shape[1], 500, replace=False)]
        ids, size = rng.permutation(clinical.index), rng.integers(100, 200)
        values, table = expression.loc[ids[:size]], clinical.loc[ids[:size]]
        found = xt.discover(values, table, **OUTCOME, **QUICK | {"alpha": 0.5})
        if found.signature is None:
            continue
        in_months = table.assign(years=table["years"] * 12)
        remeasured = values + rng.normal(0, 0.3, values.shape) * values.std().to_numpy()
        mixed = [*ids[:5], *ids[size:]]
        others = [rng.choice(ids[size:], rng.integers(40, 95), replace=False) for _ in range(separate_cohorts)]
        cohorts = [
            *(("separate", expression.loc[each], clinical.loc[each]) for each in others),
            ("same ids", values, table),
            ("renamed", renamed(values), renamed(table)),
            ("renamed, in other units", renamed(values * 1.2 + 0.05), renamed(in_months)),
            ("a third, renamed, in other units", renamed(values * 1.2 + 0.05)[::3], renamed(in_months)[::3]),
            ("renamed, measured again", renamed(remeasured), renamed(table)),
            ("renamed, measured again, in months", renamed(remeasured), renamed(in_months)),
            ("five among others, renamed", renamed(expression.loc[mixed]), renamed(clinical.loc[mixed])),
        ]
        for name, *cohort in cohorts:
            for route, is_detected in signature_routes(found, *cohort).items():
                yield name, route, is_detected


def signature_routes(found: xt.Discovery, expression: pd.DataFrame, table: pd.DataFrame) -> dict[str, bool]:
    options = {"random_sets": 19, "progress": False, **OUTCOME}
    signature, results = found.signature, []
    horizon = table["years"].median()

    def validate_scores(scores: object) -> object:
        return xt.signatures.validate_scores(scores, table, horizons=horizon, **OUTCOME)

    return {
        "found.validate": is_refused(lambda: results.append(found.validate(expression, table, **options)))
        or len(results[0].scores) < len(table),
        "signatures.validate": is_refused(
            lambda: results.append(xt.signatures.validate(signature, expression, table, **options))
        )
        or len(results[-1].scores) < len(table),
        "score": is_refused(lambda: validate_scores(signature.score(expression, check_scale=False))),
        "transfer": is_refused(lambda: validate_scores(xt.signatures.transfer(signature, expression))),
    }


if __name__ == "__main__":
    studies = {"cutpoints": cutpoint_trials, "signatures": signature_trials}
    for study in sys.argv[1:] or studies:
        trials = pd.DataFrame(studies[study](), columns=["second cohort", "route", "detected"])
        counts = trials.groupby(["second cohort", "route"], sort=False)["detected"].agg(["sum", "size"])
        print(counts.apply(lambda row: f"{row['sum']} of {row['size']}", axis=1).unstack(sort=False).to_string())
