# A random forest.
estimator: {_target_: sklearn.ensemble.RandomForestClassifier}
regressor: {_target_: sklearn.ensemble.RandomForestRegressor}
search:
  n_estimators: {low: 10, high: 320, steps: 6}
  max_features: {choices: [1.0, 0.5, sqrt]}
path:
  argument: n_estimators
  predictions: {_target_: cabench.models.paths.warm_started, _partial_: true}
  screen: 2
  patience: 1
  gain: 0.03
  # More trees never hurt, so they go into the final forest and not into validating it.
  beyond: 3
