"""All that scikit-learn lists as supporting the array API standard, on its bundled data sets."""

from functools import cache
from operator import attrgetter

import numpy
import pytest

import ferrule as fr

from .compare import assert_matches

sklearn = pytest.importorskip("sklearn", minversion="1.9")

from sklearn import (  # noqa: E402
    calibration,
    datasets,
    decomposition,
    kernel_approximation,
    linear_model,
    metrics,
    mixture,
    model_selection,
    naive_bayes,
    pipeline,
    preprocessing,
)
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # noqa: E402
from sklearn.experimental import enable_halving_search_cv  # noqa: E402, F401


@pytest.fixture(autouse=True)
def dispatch():
    with sklearn.config_context(array_api_dispatch=True):
        yield


@cache
def data(name):
    """The features are standardised, so that solvers converge."""
    if name == "kernel":
        x, y = data("wine")
        return x @ x.T, y
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return (x - x.mean(axis=0)) / numpy.maximum(x.std(axis=0), 1), y


def svd_ridge():
    return linear_model.Ridge(solver="svd")


def union():
    parts = preprocessing.MinMaxScaler(), decomposition.PCA(2, svd_solver="full")
    return pipeline.make_union(*parts)


ALPHAS = {"alpha": [0.001, 0.1, 10.0]}
SEEDED = {"random_state": 0}
ESTIMATORS = [
    *((decomposition.PCA(5, svd_solver=s), "digits") for s in ("full", "covariance_eigh")),
    (
        decomposition.PCA(5, svd_solver="randomized", power_iteration_normalizer="QR", **SEEDED),
        "digits",
    ),
    (kernel_approximation.Nystroem(n_components=20, **SEEDED), "wine"),
    (svd_ridge(), "diabetes"),
    (linear_model.RidgeCV(), "diabetes"),
    (linear_model.RidgeClassifier(solver="svd"), "digits"),
    (linear_model.RidgeClassifierCV(), "wine"),
    *((linear_model.LogisticRegression(tol=1e-8), name) for name in ("breast_cancer", "wine")),
    (linear_model.PoissonRegressor(tol=1e-8), "diabetes"),
    (LinearDiscriminantAnalysis(), "wine"),
    (naive_bayes.GaussianNB(), "breast_cancer"),
    *(
        (mixture.GaussianMixture(3, covariance_type=kind, init_params=start, **SEEDED), "iris")
        for kind, start in [
            ("full", "random"),
            ("tied", "random_from_data"),
            ("diag", "random"),
            ("spherical", "random_from_data"),
        ]
    ),
    (preprocessing.Binarizer(), "digits"),
    (preprocessing.KernelCenterer(), "kernel"),
    (preprocessing.MaxAbsScaler(), "digits"),
    (preprocessing.MinMaxScaler(clip=True), "digits"),
    *((preprocessing.Normalizer(norm), "digits") for norm in ("l1", "l2", "max")),
    (preprocessing.PolynomialFeatures(3), "wine"),
    (preprocessing.StandardScaler(), "digits"),
    (
        calibration.CalibratedClassifierCV(LinearDiscriminantAnalysis(), method="temperature"),
        "iris",
    ),
    (model_selection.GridSearchCV(svd_ridge(), ALPHAS), "diabetes"),
    (model_selection.RandomizedSearchCV(svd_ridge(), ALPHAS, n_iter=2, **SEEDED), "diabetes"),
    (model_selection.HalvingGridSearchCV(svd_ridge(), ALPHAS, **SEEDED), "diabetes"),
    (
        model_selection.HalvingRandomSearchCV(
            svd_ridge(), ALPHAS, n_candidates=3, min_resources=100, **SEEDED
        ),
        "diabetes",
    ),
    (union(), "wine"),
    (pipeline.make_pipeline(union(), LinearDiscriminantAnalysis()), "wine"),
]
METHODS = "decision_function predict predict_log_proba predict_proba score_samples transform"


def name_of(value):
    return value if isinstance(value, str) else type(value).__name__


def outputs(estimator, x, y):
    fitted = sklearn.clone(estimator).fit(x, y)
    results = {name: getattr(fitted, name)(x) for name in METHODS.split() if hasattr(fitted, name)}
    last = fitted[-1] if isinstance(fitted, pipeline.Pipeline) else fitted
    if isinstance(last, LinearDiscriminantAnalysis):  # an SVD leaves the sign of each axis open
        results["transform"] = results["transform"] * numpy.sign(results["transform"][:1, :])
    return [*results.values()] + ([fitted.score(x, y)] if hasattr(fitted, "score") else [])


@pytest.mark.parametrize(("estimator", "name"), ESTIMATORS, ids=name_of)
def test_an_estimator(fast_device, either_path, estimator, name):
    x, y = data(name)
    want = outputs(estimator, x, y)
    assert want
    assert_matches(outputs(estimator, fr.asarray(x), fr.asarray(y)), want, fast_device, 1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_estimator_with_the_tag_is_tested():
    tested = {type(estimator) for estimator, _ in ESTIMATORS} | {preprocessing.LabelEncoder}
    for _, kind in sklearn.utils.all_estimators():
        try:
            estimator = kind()
        except TypeError:  # it wraps another
            continue
        if (
            "estimator" not in estimator.get_params()
            and estimator.__sklearn_tags__().array_api_support
        ):
            assert kind in tested


@cache
def predictions():
    """Pairs of a truth and a model's guess at it, by kind."""
    x, amounts = data("diabetes")
    guessed_amounts = svd_ridge().fit(x, amounts).predict(x)
    pairs = {"amounts": (amounts, guessed_amounts)}
    pairs["tables"] = tuple(column.reshape(-1, 2) for column in pairs["amounts"])
    for name, kind in (("breast_cancer", "two"), ("digits", "many")):
        x, y = data(name)
        model = LinearDiscriminantAnalysis().fit(x[:, 2:6], y)
        chances = model.predict_proba(x[:, 2:6])
        pairs[f"{kind} classes"] = y, model.predict(x[:, 2:6])
        pairs[f"{kind} chances"] = y, chances[:, 1] if kind == "two" else chances
    x = abs(data("wine")[0])
    return pairs | {"points": (x[:89], x[89:])}


def rows(kinds, names, **options):
    return [(name, kind, options) for kind in kinds.split(",") for name in names.split()]


SCORES = "f1_score jaccard_score precision_score precision_recall_fscore_support recall_score"
METRICS = [
    *rows(
        "two classes,many classes",
        """accuracy_score balanced_accuracy_score cohen_kappa_score
        confusion_matrix hamming_loss multilabel_confusion_matrix zero_one_loss""",
    ),
    *rows("two classes", SCORES),
    *rows("many classes", SCORES, average=None, zero_division=0),
    *rows("many classes", "fbeta_score", beta=2, average="weighted"),
    *rows("two chances,many chances", "brier_score_loss d2_brier_score d2_log_loss_score log_loss"),
    *rows(
        "two chances",
        """average_precision_score confusion_matrix_at_thresholds det_curve precision_recall_curve
        roc_curve""",
    ),
    *rows(
        "amounts,tables",
        """d2_absolute_error_score d2_pinball_score explained_variance_score mean_absolute_error
        mean_absolute_percentage_error mean_pinball_loss mean_squared_error mean_squared_log_error
        median_absolute_error r2_score root_mean_squared_error root_mean_squared_log_error""",
    ),
    *rows("amounts", "max_error mean_gamma_deviance mean_poisson_deviance"),
    *rows("amounts", "d2_tweedie_score mean_tweedie_deviance", power=1.5),
    *rows(
        "points",
        " ".join(
            f"pairwise.{name}"
            for name in """additive_chi2_kernel chi2_kernel cosine_distances cosine_similarity
            euclidean_distances laplacian_kernel linear_kernel manhattan_distances
            paired_cosine_distances paired_euclidean_distances paired_manhattan_distances
            pairwise_distances pairwise_distances_argmin pairwise_kernels polynomial_kernel
            rbf_kernel sigmoid_kernel""".split()
        ),
    ),
]


@pytest.mark.parametrize(("name", "kind", "options"), METRICS, ids=name_of)
def test_a_metric(fast_device, either_path, name, kind, options):
    metric, pair = attrgetter(name)(metrics), predictions()[kind]
    assert_matches(metric(*map(fr.asarray, pair), **options), metric(*pair, **options), fast_device)


@pytest.mark.parametrize(
    "tool",
    [
        lambda x, y: preprocessing.LabelEncoder().fit_transform(y * 3),
        lambda x, y: preprocessing.LabelBinarizer().fit_transform(y),
        lambda x, y: preprocessing.label_binarize(y, classes=[0, 1, 2]),
        lambda x, y: metrics.calinski_harabasz_score(x, y),
        lambda x, y: model_selection.train_test_split(x, y, **SEEDED),
        lambda x, y: model_selection.cross_val_predict(LinearDiscriminantAnalysis(), x, y),
    ],
)
def test_a_tool(fast_device, tool):
    x, y = data("wine")
    assert_matches(tool(fr.asarray(x), fr.asarray(y)), tool(x, y), fast_device)


def test_the_contingency_matrix_which_scipy_counts_on_the_cpu():
    count, pair = metrics.cluster.contingency_matrix, predictions()["many classes"]
    assert_matches(count(*(fr.asarray(y, device="cpu") for y in pair)), count(*pair), None)
