"""The transfer of genes to another cohort or platform, where nothing is tuned."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, check_count, count_of, list_some, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.core.results import Result
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.samples.expression import check_frame, feature_notes
from xtile_widget.data.samples.ids import refuse_row_levels
from xtile_widget.data.samples.orientation import find_genes
from xtile_widget.data.samples.spellings import has_ids, id_texts
from xtile_widget.data.samples.symbols import Symbols, as_series
from xtile_widget.signatures.fitting.options import read_counts_option
from xtile_widget.signatures.scales import looks_unlogged
from xtile_widget.signatures.scoring.origin import mark_origin
from xtile_widget.signatures.scoring.platform import Platform
from xtile_widget.signatures.scoring.source import DIRECTIONS, Genes, Source
from xtile_widget.signatures.signature import Signature
from xtile_widget.signatures.validation.options import LEAST_COVERAGE, check_rule

PER_DIRECTION, LEAST_PER_DIRECTION = 10, 3

_LEAST_SAMPLES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Transfer(Result):
    """Genes scored in another cohort, by the `rule` "weights" or "paper".

    `table` says whether each gene was found and used. `markers` holds each sample's score and then the value of each
    gene that was used, negated for a down gene so that a high value always predicts the positive class.
    """

    section = "On another platform"

    table: pd.DataFrame
    markers: pd.DataFrame
    notes: tuple[str, ...]
    rule: str
    preprocessing: tuple[str, ...]
    fingerprints: Fingerprints | None  # Of the training cohort.
    records: PatientRecords  # Of the scored samples.

    @property
    def name(self) -> str:
        """The name of the score, such as "9-gene signature" or "20-gene up-minus-down score"."""
        return str(self.markers.columns[0])

    @property
    def scores(self) -> pd.Series:
        """Each sample's score. A high score predicts the positive class."""
        return self.markers.iloc[:, 0]

    @property
    def genes(self) -> list[str]:
        return self.markers.columns[1:].tolist()

    @property
    def coverage(self) -> pd.DataFrame:
        """For each direction, the number of genes listed, found on the new platform, and used."""
        return _coverage(self.table)

    @property
    def weight_share(self) -> float:
        """The share of the signature's absolute standard weight that was found. NaN for the paper's score."""
        return _weight_share(self.table) if self.rule == "weights" else np.nan

    def records_of(self, samples: pd.Index) -> PatientRecords:
        return self.records.take(self.records.samples.get_indexer(samples))

    def sentences(self) -> list[str]:
        used, scores = int((self.table["fate"] == "used").sum()), self.scores
        if self.rule == "weights":
            headline = (
                f"Found {used:,} of the signature's {count_of(len(self.table), 'gene')}, with {self.weight_share:.0%} "
                "of its weight. Each was standardised in the new cohort and kept its weight."
            )
        else:
            headline = (
                f"The {self.name} is {count_of(used // 2, 'up gene')} minus {count_of(used // 2, 'down gene')}, "
                f"unweighted, from a list of {len(self.table):,}. At the cut-point 0, {(scores > 0).sum():,} "
                f"samples are high and {(scores <= 0).sum():,} are low."
            )
        return [headline, *_absent_gene_notes(self.table), *self.notes]

    def methods(self) -> list[str]:
        if self.rule == "weights":
            score = "summed its genes, each standardised in the new cohort, with their standard weights from discovery"
        else:
            score = "was the sum of the top up genes minus that of as many down genes [Cheng 2013]"
        probes = "Where several probes measured a gene, the one with the largest interquartile range was used."
        return [*self.preprocessing, f"The {self.name} {score}.", probes]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def readable_frame(self) -> pd.DataFrame:
        return self.coverage


def transfer(
    genes: Genes,
    expression: pd.DataFrame,
    *,
    rule: str | None = None,
    source_symbols: Symbols | None = None,
    target_symbols: Symbols | None = None,
    min_coverage: float = LEAST_COVERAGE,
    per_direction: int = PER_DIRECTION,
    min_per_direction: int = LEAST_PER_DIRECTION,
    log: bool = False,
    counts: str | bool = "auto",
) -> Transfer:
    """Score the samples of another cohort, on any platform.

    Parameters
    ----------
    genes : Signature, GeneList or Series
        A Series has "up" or "down" for each gene, the best first.
    expression : DataFrame
        The new cohort, on a log scale or as raw as the discovery's was.
    rule : {"weights", "paper"}, optional
        "weights", the default for a `Signature`, standardises each gene here and keeps its weight. "paper", the default
        for a list, takes the top up genes minus the top down genes.
    source_symbols, target_symbols : Series or dict, optional
        The gene symbol of each probe of the old and the new platform, where features are not named by symbol. Of a
        gene's probes, that with the largest IQR is used.
    min_coverage : float
        With "weights", finding less than this share of the weight is an error.
    per_direction, min_per_direction : int
        With "paper", the most and the fewest genes of each direction. Both directions get the same number, because
        otherwise the cut-point at 0 would not apply.
    log : bool
        Floor raw intensities at 40 and take log2. A signature that was found so does it by itself.
    counts : {"auto", "yes", "no"}
        Whether the values are raw read counts, which are normalised for depth.

    Returns
    -------
    Transfer
        With the `scores`, their `name`, the `weight_share` that was found, and a `table` of the genes.

    References
    ----------
    Cheng J et al. BMC Syst Biol 2013;7(Suppl 4):S2.

    Examples
    --------
    >>> scores = xt.signatures.transfer(found.signature, new_expression).scores
    """
    check_frame(expression)
    check_rule(rule, min_coverage)
    check_count("per_direction", per_direction, 1, 10_000)
    least = min(per_direction, check_count("min_per_direction", min_per_direction, 1, 10_000))
    source = Source.of(genes, rule, source_symbols)
    target = as_series(target_symbols, "target_symbols")
    names = source.keys if target is None else id_texts(target.index).str.upper()
    rows, columns = map(_in_upper_case, expression.axes)
    frame = expression.T if find_genes(rows, columns, genes=names) == "rows" else expression
    platform = source.read(frame, target_symbols, log, read_counts_option(counts))
    # The expression values let a discovery recognise its training samples one by one.
    return replace(score_platform(source, platform, min_coverage, per_direction, least), records=platform.records)


def _in_upper_case(axis: pd.Index) -> pd.Index:
    if isinstance(axis, pd.MultiIndex):
        return pd.MultiIndex.from_arrays([_in_upper_case(axis.get_level_values(at)) for at in range(axis.nlevels)])
    return id_texts(axis).str.upper() if has_ids(axis) else axis


def score_platform(
    source: Source,
    platform: Platform,
    min_coverage: float,
    per_direction: int = PER_DIRECTION,
    least: int = LEAST_PER_DIRECTION,
    symbols_option: str = "target_symbols",
) -> Transfer:
    """Match the genes to a platform's features and score its samples.

    `symbols_option` is the caller's name for the new cohort's table of symbols, which an error may ask for.
    """
    refuse_row_levels(source.directions.index, "list of genes")
    columns, notes = platform.match(source.directions.index, source.symbols, matches_names(source, platform))
    table = pd.DataFrame({"direction": source.directions.to_numpy(), "symbol": source.symbols.to_numpy()})
    table = table.set_axis(source.directions.index.rename("gene"))
    table["probe"] = np.array([platform.features[each] if each >= 0 else None for each in columns], object)
    statuses = np.select([columns >= 0, source.symbols.isna()], ["used", "no symbol"], "absent")
    table["fate"] = statuses.astype(object)
    notes += platform.notes
    sides = Message(
        ": ", Option("source_symbols"), " for the discovery, ", Option(symbols_option), " for the new cohort"
    )
    hint = Message(
        " If either platform names its features by probe, give its table of symbols", Hint(sides, sides), "."
    )
    if source.rule == "weights":
        assert source.signature is not None
        table.insert(1, "weight", source.signature.standard_weights)
        _refuse_little_weight(table, min_coverage, platform, hint)
        markers = _weighted_markers(source.signature, table, platform, columns)
        notes += _scale_notes(source, platform)
    else:
        table["fate"] = _select_top_genes(table["fate"], table["direction"], columns, per_direction)
        _refuse_few_genes(table, least, platform, hint)
        markers = _up_minus_down_markers(table, platform, columns)
        notes += _paper_notes(markers, per_direction)
    if unscored := int(markers.iloc[:, 0].isna().sum()):
        lack = "a missing value" if source.rule == "paper" else "over half of the genes missing"
        notes.append(f"There is no score for {count_of(unscored, 'sample')} with {lack}.")
    mark_origin(markers, source.fingerprints, platform.frame)
    notes += feature_notes(platform.features)
    records = PatientRecords(platform.samples)
    return Transfer(table, markers, tuple(notes), source.rule, platform.methods, source.fingerprints, records)


def matches_names(source: Source, platform: Platform) -> bool:
    """Whether features are matched by name too. The paper's rule uses only symbols, if there is a table of them."""
    return source.rule == "weights" or not platform.has_symbol_table


def _weight_share(table: pd.DataFrame) -> float:
    weights = table["weight"].abs().to_numpy()
    return float(weights[table["fate"] == "used"].sum() / weights.sum())


def _refuse_little_weight(table: pd.DataFrame, min_coverage: float, platform: Platform, hint: str) -> None:
    found, share = int((table["fate"] == "used").sum()), _weight_share(table)
    if len(platform.samples) < _LEAST_SAMPLES:
        raise InputError(
            f"Genes are standardised in the new cohort, which takes at least {_LEAST_SAMPLES} samples; it has "
            f"{len(platform.samples)}.",
            Hint(" On the platform of the discovery, signature.score() scores any number."),
        )
    if not found or share < min_coverage - 1e-12:
        least = Message(f" At least {min_coverage:.0%} is needed (", Option("min_coverage"), ").")
        raise InputError(
            f"The new cohort has {found:,} of the signature's {count_of(len(table), 'gene')}",
            Message(f", with {share:.0%} of its weight.", least) if found else ".",
            " ".join(["", *_absent_gene_notes(table), *feature_notes(platform.features)]),
            hint,
            asks="min_coverage" if found else "symbols",
        )


def _weighted_markers(signature: Signature, table: pd.DataFrame, platform: Platform, columns: Ints) -> pd.DataFrame:
    used, columns = table[columns >= 0], columns[columns >= 0]
    standardised, is_missing = platform.standardised(columns), np.isnan(platform.values[columns])
    scores = np.where(is_missing.mean(axis=0) > 0.5, np.nan, used["weight"].to_numpy() @ standardised)
    details = ["selected by the analyst"] if signature.pinned else []
    if len(used) < len(table):
        details.append(f"{count_of(len(used), 'gene')} found")
    name = f"{len(table):,}-gene signature" + (f" ({', '.join(details)})" if details else "")
    return _markers(name, scores, used, np.where(is_missing, np.nan, standardised), platform.samples)


def _scale_notes(source: Source, platform: Platform) -> list[str]:
    values = source.gene_values(platform)
    if source.was_unlogged and not looks_unlogged(values):
        return ["The signature was found on unlogged values and these are logs, so its weights suit them less well."]
    if np.nanmax(values) < np.log2(20) and np.nanmin(values) > 0:
        return [
            f"The values only run from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}. That suits log10 "
            "intensities; otherwise check that they were not logged twice."
        ]
    return []


def _select_top_genes(statuses: pd.Series, directions: pd.Series, columns: Ints, per_direction: int) -> np.ndarray:
    """Keep the status "used" for equally many top genes of each direction. Others become "spare" or "repeated"."""
    selected = np.where(statuses == "used", np.where(pd.Index(columns).duplicated(), "repeated", "spare"), statuses)
    sides = [np.flatnonzero((selected == "spare") & (directions == side).to_numpy()) for side in DIRECTIONS]
    for rows in sides:
        selected[rows[: min(per_direction, *map(len, sides))]] = "used"
    return selected


def _refuse_few_genes(table: pd.DataFrame, least: int, platform: Platform, hint: str) -> None:
    coverage = _coverage(table)
    if coverage["used"].min() < least:
        counts = " and ".join(f"{row.found} of the {row.listed} {row.Index} genes" for row in coverage.itertuples())
        raise InputError(
            f"The new platform has {counts}, and the paper's score needs at least {least} of each.",
            " ".join(["", *feature_notes(platform.features)]),
            hint,
            Hint(" Or list more genes with important_genes()."),
            " A signature can be scored by its weights, whatever its directions.",
        )


def _up_minus_down_markers(table: pd.DataFrame, platform: Platform, columns: Ints) -> pd.DataFrame:
    used = table.assign(column=columns)[table["fate"] == "used"]
    used = used.sort_values("direction", ascending=False, kind="stable")
    values = platform.values[used["column"].to_numpy()]
    scores = (values.T * _signs(used)).sum(axis=1)
    return _markers(f"{len(used):,}-gene up-minus-down score", scores, used, values, platform.samples)


def _paper_notes(markers: pd.DataFrame, per_direction: int) -> list[str]:
    notes, side = [], markers.shape[1] // 2
    if side < per_direction:
        notes.append(f"Used {side} of each direction in place of {per_direction}, to keep the two balanced.")
    if not 0.05 < (markers.iloc[:, 0].dropna() > 0).mean() < 0.95:
        notes.append("Nearly all samples fall on one side of 0: the genes' levels differ on this platform.")
    return notes


def _signs(table: pd.DataFrame) -> np.ndarray:
    return np.where(table["direction"] == "up", 1, -1)


def _markers(name: str, scores: Floats, used: pd.DataFrame, values: Floats, samples: pd.Index) -> pd.DataFrame:
    genes = pd.DataFrame(values.T * _signs(used), samples, _shown_names(used))
    genes = genes.loc[:, ~genes.columns.duplicated()]
    genes.insert(0, name, scores)
    return genes


def _shown_names(table: pd.DataFrame) -> list[Any]:
    return [symbol if isinstance(symbol, str) else gene for gene, symbol in table["symbol"].items()]


def _absent_gene_notes(table: pd.DataFrame) -> list[str]:
    absent = table[table["fate"].isin(["no symbol", "absent"])]
    names = [
        quote(gene) + (f" ({symbol})" if isinstance(symbol, str) and symbol != str(gene).upper() else "")
        for gene, symbol in absent["symbol"].items()
    ]
    return [f"Not found in the new cohort: {list_some(names, len(names), most=10)}."] if names else []


def _coverage(table: pd.DataFrame) -> pd.DataFrame:
    sides = (table["fate"][table["direction"] == side] for side in DIRECTIONS)
    rows = [(len(statuses), statuses.isin(["used", "spare"]).sum(), (statuses == "used").sum()) for statuses in sides]
    return pd.DataFrame(rows, pd.Index(DIRECTIONS, name="direction"), ["listed", "found", "used"])
