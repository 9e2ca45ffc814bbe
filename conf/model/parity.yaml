# Low-degree polynomials over GF(2). It takes the lowest degree that fits, so nothing is tuned.
version: 1
told: which cells lie nearest to the target
estimator: {_target_: cabench.models.structured.ParityClassifier}
