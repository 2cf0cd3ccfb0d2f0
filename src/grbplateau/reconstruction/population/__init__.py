"""The population model, which is trained on many afterglows.

A mixture of non-stationary Gaussian processes (`gp_mixture`) gives a first prediction. A
convolutional neural process (`network`) corrects it to a skewed, heavy-tailed distribution at each
time. A Gaussian copula with the mixture's correlations joins those marginal distributions into
whole light curves (`prediction`).

Functions that take the array module as `xp` run with JAX in training, and with NumPy in prediction.
"""
