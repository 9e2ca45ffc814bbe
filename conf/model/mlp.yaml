# A network with one hidden layer, trained by Adam. max_iter counts epochs.
# The estimator's own values are the first trial. These were chosen on elementary rules.
estimator:
  _target_: sklearn.neural_network.MLPClassifier
  hidden_layer_sizes: 192
  learning_rate_init: 0.025
  alpha: 0.7
# A density varies by far less than a new network's output does, so it is standardised.
regressor:
  _target_: sklearn.compose.TransformedTargetRegressor
  transformer: {_target_: sklearn.preprocessing.StandardScaler}
  regressor:
    _target_: sklearn.neural_network.MLPRegressor
    hidden_layer_sizes: 192
    learning_rate_init: 0.025
    alpha: 0.7
lattice: joint
search:
  hidden_layer_sizes: {low: 16, high: 256, log: true}
  learning_rate_init: {low: 0.001, high: 0.1, log: true}
  alpha: {low: 0.0001, high: 10.0, log: true}
  max_iter: {low: 4, high: 256, steps: 7}
path:
  argument: max_iter
  predictions: {_target_: cabench.models.paths.resumed_epochs, _partial_: true}
  screen: 1
  patience: 2
  gain: 0.02
  # The best epoch of a small fold is too early for the refit.
  beyond: 4
  halving: true
