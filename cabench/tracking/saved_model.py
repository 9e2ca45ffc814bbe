"""A fitted estimator in MLflow's scikit-learn format."""

import logging
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.sklearn

# Left to find the requirements itself, MLflow loads the model in a new process: 4 s a run.
_REQUIREMENTS = ("numpy", "scikit-learn", "cloudpickle")


def save_model(model: Any, folder: Path) -> None:
    """Save `model` so that `mlflow.sklearn.load_model(folder)` gives it back.

    MLflow's default, skops, holds no lambda and takes over a second for an ensemble. It is no
    safer to load, as MLflow reads the types to trust from the model's own files.
    """
    # MLflow would recommend skops at every run of a sweep.
    logger = logging.getLogger("mlflow.sklearn")
    logger.addFilter(_is_not_advice)
    try:
        mlflow.sklearn.save_model(
            model,
            str(folder),
            serialization_format="cloudpickle",
            pip_requirements=[f"{name}=={metadata.version(name)}" for name in _REQUIREMENTS],
        )
    finally:
        logger.removeFilter(_is_not_advice)


def _is_not_advice(record: logging.LogRecord) -> bool:
    return "skops" not in record.getMessage()
