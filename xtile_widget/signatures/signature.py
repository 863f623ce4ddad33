"""A fitted signature: scoring new samples, and saving to JSON."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.results import Result
from xtile_widget.core.saving import FilePath, checked_types, dump_document, open_document, write_whole
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.samples.counts import COUNTS_METHOD
from xtile_widget.data.samples.expression import check_frame, date_like
from xtile_widget.data.samples.orientation import find_genes
from xtile_widget.data.samples.spellings import id_texts
from xtile_widget.signatures.fitting.dlda import Model
from xtile_widget.signatures.same_scale import check_normalisation, check_same_scale, on_scale_of_discovery
from xtile_widget.signatures.scales import read_values, varying
from xtile_widget.signatures.scoring.origin import mark_origin
from xtile_widget.signatures.training_data import TrainingData
from xtile_widget.signatures.wording import LOGS_METHOD, OTHER_PLATFORM

_VERSION = 2
_SETTINGS = ("positive", "negative", "outcome", "covariates", "from_times", "pinned", "logged", "counted_genes")
_NOT_IN_VERSION_1 = {"outcome": "", "covariates": (), "from_times": False, "logged": False, "counted_genes": 0}


@dataclass(frozen=True)
class Term:
    """One gene of a signature. It is column `occurrence`, from 0, of the `copies` columns that have its name."""

    gene: str | int
    occurrence: int
    copies: int
    mean: float
    case_mean: float
    control_mean: float
    sd: float


@dataclass(frozen=True, repr=False)
class Signature(Result):
    """A weighted sum of a few genes. It holds summaries of each gene, and nothing about any one sample.

    Examples
    --------
    >>> path = found.signature.save("signature.json")
    >>> xt.Signature.load(path).genes == found.signature.genes
    True
    """

    terms: tuple[Term, ...]
    positive: str
    negative: str
    pinned: bool = False
    counted_genes: int = 0  # If it was found on read counts, the number of genes that gave each sample's depth.
    logged: bool = False  # Whether raw intensities were floored and logged for the discovery.
    from_times: bool = False
    outcome: str = field(default="", compare=False)  # What was predicted, in words.
    covariates: tuple[str, ...] = ()  # The columns that its genes were found to add to.
    known_symbols: tuple[str | None, ...] = ()
    background: pd.DataFrame | None = field(default=None, compare=False)
    """The `weight` and `symbol` of every gene of the discovery, from which random signatures are sampled."""
    fingerprints: Fingerprints | None = field(default=None, compare=False)
    """Summaries that tell whether a cohort holds many of the training samples. No sample can be read from them."""

    @property
    def genes(self) -> list[Hashable]:
        """The names of the genes, in decreasing order of separation."""
        return [term.gene for term in self.terms]

    @property
    def symbols(self) -> list[str | None]:
        """Each gene's symbol, or None where it is not known."""
        return list(self.known_symbols) or [None] * len(self.terms)

    @property
    def name(self) -> str:
        return f"the {len(self.terms):,}-gene signature"

    @property
    def predicts(self) -> str:
        """What a high score predicts."""
        return "an earlier event" if self.from_times else quote(self.positive)

    @property
    def weights(self) -> Floats:
        """The weights for values on the scale of the discovery."""
        return self._model().weights

    @property
    def standard_weights(self) -> Floats:
        """The weights for genes that are standardised to an SD of 1."""
        return self.weights * _total_sd(self._model(), self.from_times)

    def score(self, expression: pd.DataFrame, check_scale: bool = True) -> pd.Series:
        """Score each sample. A score above 0 predicts the positive class, or an earlier event than most.

        A missing value is replaced by the gene's training mean, and a sample that lacks over half of the genes has no
        score. Read counts and raw intensities are prepared as they were at discovery.

        Parameters
        ----------
        expression : DataFrame
            On the platform and scale of discovery. `signatures.transfer` is for any other.
        check_scale : bool
            Refuse values that seem to be on another scale.

        Returns
        -------
        Series
            By sample id. `attrs["notes"]` says what was done.

        Examples
        --------
        >>> scores = found.signature.score(new_expression)
        """
        check_frame(expression)
        names = id_texts(pd.Index(self.genes, dtype=object))
        genes_in = find_genes(expression.index, expression.columns, genes=names)
        frame, notes = on_scale_of_discovery(
            expression.T if genes_in == "rows" else expression, names, self.counted_genes, self.logged
        )
        values = read_values(frame, np.arange(len(frame)), self._find_columns(names, frame.columns)).T
        if check_scale:
            spread = _total_sd(self._model(), self.from_times)
            check_same_scale(values, self._model(), spread)
            if self.counted_genes and COUNTS_METHOD not in notes:
                check_normalisation(values, self._model(), spread)
        scores = np.where(np.isnan(values).mean(axis=1) > 0.5, np.nan, self._model().score(values))
        named = pd.Series(scores, frame.index, name="score")
        named.attrs["notes"] = notes
        mark_origin(named, self.fingerprints, frame)
        return named

    def save(self, path: FilePath) -> Path:
        """Write the signature as JSON, which later releases will open. It holds no patient's row."""
        return write_whole(path, self.to_json().encode())

    def to_json(self) -> str:
        derived = self.to_frame()[["direction", "weight"]].to_dict("records")
        genes = [asdict(term) | extra for term, extra in zip(self.terms, derived, strict=True)]
        if self.known_symbols:
            genes = [entry | {"symbol": symbol} for entry, symbol in zip(genes, self.symbols, strict=True)]
        document = {name: getattr(self, name) for name in _SETTINGS} | {"genes": genes}
        if self.fingerprints is not None:
            document |= self.fingerprints.to_document()
        if self.background is not None:
            document["background"] = self.background.reset_index().dropna(axis=1, how="all").to_dict("list")
        return dump_document("signature", _VERSION, document)

    @classmethod
    def load(cls, path: FilePath | bytes) -> Self:
        """Read what `save` wrote, from a path or from bytes."""
        with open_document(path, "signature", _VERSION) as document:
            entries = document["genes"]
            if not entries:
                raise ValueError("it lists no gene.")
            if document["version"] == 1:
                document = _NOT_IN_VERSION_1 | document
            document["covariates"] = tuple(document["covariates"])
            terms = tuple(map(_read_term, entries))
            genes = [(str(term.gene).strip(), term.occurrence) for term in terms]
            signature = cls(
                terms,
                **{name: document[name] for name in _SETTINGS},
                known_symbols=tuple(entry["symbol"] for entry in entries) if "symbol" in entries[0] else (),
                background=_background(**document["background"]) if "background" in document else None,
                fingerprints=Fingerprints.from_document(document, genes),
            )
            for entry, row in zip(entries, checked_types(signature).to_frame().itertuples(), strict=True):
                if entry["direction"] != row.direction or not np.isclose(entry["weight"], row.weight, atol=0):
                    raise ValueError(f"the weight or direction of {quote(row.Index)} contradicts its means and SD.")
            return signature

    def sentences(self) -> list[str]:
        up = int((self.weights > 0).sum())
        size = f"A signature of {count_of(len(self.terms), 'gene')}: {up:,} up and {len(self.terms) - up:,} down"
        if self.from_times:
            sentences = [f"{size} in those at higher risk. A higher score predicts {self.predicts}."]
            sentences.append(f"It was found on {self.outcome}.")
        else:
            sentences = [f"{size} in {self.predicts}. A score above 0 predicts {self.predicts}."]
        if self.counted_genes:
            sentences.append(f"{COUNTS_METHOD} New counts are scored the same way.")
        if self.logged:
            sentences.append(f"{LOGS_METHOD} New intensities are scored the same way.")
        if self.pinned:
            sentences.append(
                f"It was selected by the analyst, so the nested {'C-index' if self.from_times else 'AUC'} and the P "
                "value of the discovery do not apply to it."
            )
        return sentences

    def to_frame(self) -> pd.DataFrame:
        model = self._model()
        columns: dict[str, Any] = {"symbol": self.symbols} if self.known_symbols else {}
        columns |= {"direction": np.where(model.difference > 0, "up", "down"), "weight": model.weights}
        index = pd.Index(self.genes, dtype=object, name="gene")
        return pd.DataFrame({**columns, "difference": model.difference, **model._asdict()}, index)

    def readable_frame(self) -> pd.DataFrame:
        return self.to_frame().filter(["symbol", "direction", "difference", "weight"]).head(30)

    def _model(self) -> Model:
        return Model(*(np.array([getattr(term, name) for term in self.terms]) for name in Model._fields))

    def _find_columns(self, names: pd.Index, features: pd.Index) -> Ints:
        texts = id_texts(features)
        places: dict[str, list[int]] = {name: [] for name in names}
        for place in np.flatnonzero(texts.isin(names)).tolist():
            places[texts[place]].append(place)
        found = np.array([bool(places[name]) for name in names])
        if not found.all():
            up = self.weights > 0
            dates = date_like(features)
            hint = f" Some of its names look like dates: {list_some(map(quote, dates), len(dates))}." if dates else ""
            raise InputError(
                f"The table has {found[up].sum()} of the signature's {up.sum()} up genes and {found[~up].sum()} of "
                f"its {(~up).sum()} down genes. It lacks {list_some(map(quote, names[~found]), (~found).sum())}."
                f"{hint} The weights need every gene.",
                OTHER_PLATFORM,
            )
        for term, name in zip(self.terms, names, strict=True):
            if len(places[name]) != term.copies:
                raise InputError(
                    f"{quote(term.gene)} names {count_of(len(places[name]), 'column')} here and named {term.copies} "
                    "at discovery, so which one is meant is unclear. Use the same columns.",
                    OTHER_PLATFORM,
                )
        return np.array([places[name][term.occurrence] for term, name in zip(self.terms, names, strict=True)])


def fit_signature(study: TrainingData, genes: Ints, pinned: bool = False, with_background: bool = True) -> Signature:
    """Fit some genes to all the training samples. `pinned` marks a signature that the analyst selected."""
    model = study.target.fit_all_rows(study.values, genes)
    columns = (column.tolist() for column in (study.occurrence[genes], study.copies[genes], *model))
    terms = tuple(map(Term, _saved_names(study.features[genes]), *columns))
    return Signature(
        terms,
        study.positive,
        study.negative,
        pinned,
        study.counted_genes,
        study.logged,
        study.has_times,
        study.outcome,
        study.covariates,
        () if study.symbols is None else tuple(study.symbols[genes]),
        _fit_background(study) if with_background else None,
        Fingerprints.of(study.records, genes),
    )


def _total_sd(model: Model, from_times: bool) -> Floats:
    """Each gene's SD over all the samples, with equal weight for the two classes."""
    return model.sd if from_times else np.hypot(model.sd, model.difference / 2)


def _fit_background(study: TrainingData) -> pd.DataFrame:
    varies = varying(study.values)
    weights = study.model.weights * _total_sd(study.model, study.has_times)
    symbols = None if study.symbols is None else study.symbols[varies].tolist()
    return _background(_saved_names(study.features[varies]), weights[varies].round(5).tolist(), symbols)


def _background(gene: list[str | int], weight: list[float], symbol: list[str | None] | None = None) -> pd.DataFrame:
    if None in gene or not np.isfinite(np.array(weight, float)).all():
        raise ValueError("a gene of its background has no name or no weight.")
    index = pd.Index(gene, dtype=object, name="gene")
    symbols = pd.Series(symbol or [None] * len(gene), dtype=object)
    return pd.DataFrame({"weight": np.array(weight, float), "symbol": symbols}).set_axis(index)


def _saved_names(features: pd.Index) -> list[str | int]:
    return [
        name if isinstance(name, str) else int(name) if isinstance(name, Integral) else quote(name) for name in features
    ]


def _read_term(entry: dict[str, Any]) -> Term:
    term = checked_types(Term(*(entry[each.name] for each in fields(Term))))
    if not (0 <= term.occurrence < term.copies and term.sd > 0):
        raise ValueError(f"the entry for {quote(term.gene)} has an impossible value.")
    return term
