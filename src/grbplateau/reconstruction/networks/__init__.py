"""What the gap models that train one neural network for each burst have in common.

`base` has their base classes, `encoding` converts a light curve to inputs, `trainer` is the training
loop, and `predictors` evaluates a trained network. Every module here imports JAX.
"""
