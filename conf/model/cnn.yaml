# A convolutional network with the lattice's boundary. It needs the extra deep.
version: 1
told: that cells act locally and alike, the horizon, and the boundary
estimator: {_target_: cabench.models.structured.ConvolutionalClassifier}
regressor: {_target_: cabench.models.structured.ConvolutionalRegressor}
search:
  radius: {choices: [1, 2, 3]}
