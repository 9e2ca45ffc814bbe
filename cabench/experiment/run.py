"""One experiment: examples, search, fit, score."""

from time import perf_counter

from threadpoolctl import threadpool_limits

from cabench.analysis.limits import run_limits
from cabench.experiment.result import Result
from cabench.experiment.spec import Spec
from cabench.models import findings, refit, search
from cabench.tasks import describe, is_trivial, make_examples


def measure(spec: Spec) -> Result:
    source, task, data, learner = spec.source, spec.task, spec.data, spec.learner
    if reason := learner.refusal(describe(source, task, data)):
        return spec.result(status="skipped", reason=reason)

    examples = make_examples(source, task, data, spec.seed)

    started = perf_counter()
    tuning = search(learner, examples, trials=spec.trials, seed=spec.seed)

    tuned = perf_counter()
    values, model = refit(learner, examples, tuning, seed=spec.seed)
    fitted = perf_counter()

    predicted = model.predict(examples.x_test)
    metrics = {
        **task.metrics(examples, predicted),
        f"train_{task.score_name}": task.score(examples.y_train, model.predict(examples.x_train)),
        f"validation_{task.score_name}": tuning.score,
        **run_limits(source, task, data),
        "tune_seconds": tuned - started,
        "fit_seconds": fitted - tuned,
    }
    if trivial := is_trivial(source, task, data):
        metrics = {name: value for name, value in metrics.items() if "skill" not in name}

    found = {
        # A record may hold fewer examples than were asked for.
        "data.n_train": len(examples.x_train),
        "data.n_test": len(examples.x_test),
        "trivial": trivial,
        **{f"tuned.{name}": value for name, value in values.items()},
        "tuned_at_edge": ",".join(f"{name}:{end}" for name, end in tuning.at_edge.items()) or None,
        **{f"found.{name}": text for name, text in findings(model).items()},
    }
    predictions = {"y_test": examples.y_test, "y_pred": predicted}
    return spec.result(
        found,
        metrics=metrics,
        trials=tuning.trials,
        predictions=predictions if spec.save_predictions else None,
        model=model if spec.save_model else None,
    )


def attempt(spec: Spec) -> Result:
    """Measure a spec. An error becomes a failed result, so that the other runs go on."""
    try:
        # Threads change the order of sums and of tied neighbours, and with it the scores.
        with threadpool_limits(1):
            return measure(spec)
    except Exception as error:
        return spec.failure(error)
