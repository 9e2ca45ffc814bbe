"""Saved models, loaded as docs/tracking.md says."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from cabench.experiment.run import measure
from cabench.study.plan import plan
from cabench.tasks import make_examples
from tests.tracking.results import client, result


def load(store, run_id, monkeypatch):
    import mlflow.sklearn

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    return mlflow.sklearn.load_model(f"runs:/{run_id}/model")


@pytest.mark.parametrize("model", ["knn", "mlp", "adaboost"])
def test_mlflow_loads_the_model_and_gets_the_logged_accuracy(
    store, experiment, model, tmp_path, monkeypatch
):
    small = ["automaton.width=9", "data.n_train=80", "data.n_test=80", "tuning.trials=0"]
    saving = ["tracking.save_model=true", "tracking.save_predictions=true"]
    (spec,) = plan([f"model={model}", *small, *saving]).specs
    run_id = store.log(experiment, measure(spec))
    examples = make_examples(spec.source, spec.task, spec.data, spec.seed)
    predicted = load(store, run_id, monkeypatch).predict(examples.x_test)
    saved = pd.read_csv(client(store).download_artifacts(run_id, "predictions.csv", str(tmp_path)))
    assert saved.y_pred.tolist() == predicted.tolist()
    assert np.mean(predicted == examples.y_test) == store.record(run_id).metrics["accuracy"] < 1


def test_a_pipeline_with_a_lambda_is_saved_too(local, monkeypatch):
    x = [[0, 0], [0, 1], [1, 0], [1, 1]]
    parity = FunctionTransformer(lambda cells: np.sum(cells, axis=1, keepdims=True) % 2)
    model = make_pipeline(parity, DecisionTreeClassifier(max_depth=1)).fit(x, [0, 1, 1, 0])
    loaded = load(local, local.log("e", result(model=model)), monkeypatch)
    assert loaded.predict(x).tolist() == [0, 1, 1, 0]
