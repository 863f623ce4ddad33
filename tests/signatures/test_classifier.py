import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from support.signature_cohorts import QUICK, simulate
from xtile_widget import InputError, discover
from xtile_widget.signatures.classifier import ADAClassifier


@parametrize_with_checks([ADAClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline():
    expression, labels = simulate(0, planted=8)
    pipeline = make_pipeline(FunctionTransformer(np.log2), ADAClassifier(max_genes=10))
    assert cross_val_score(pipeline, 2**expression, labels, scoring="roc_auc").mean() > 0.9


def test_it_is_the_tuning_of_discover_in_any_row_order():
    expression, labels = simulate(0, planted=8)
    table = expression.assign(case=labels).reset_index(drop=True)
    found = discover(table, "case", features=expression.columns, seed=4, **QUICK)
    fitted = ADAClassifier(repeats=1, random_state=4).fit(expression[::-1], labels[::-1])
    assert fitted.signature_ == found.signature
    assert (fitted.cv_auc_ == found.grid.auc).all()
    assert set(expression.columns[fitted.support_]) == set(found.signature.genes)
    np.testing.assert_allclose(fitted.decision_function(expression), found.signature.score(expression))


def test_too_few_samples_or_patients_are_refused():
    expression, labels = simulate(0)
    with pytest.raises(InputError, match=r"4 samples.*needs 5"):
        ADAClassifier().fit(expression[:8], labels[:8])
    with pytest.raises(InputError, match="3 patients"):
        ADAClassifier().fit(expression, labels, groups=np.arange(60) % 6)
