"""Each network's special layers, against a direct calculation in NumPy."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from grbplateau.reconstruction import get_model
from grbplateau.reconstruction.models import attention_unet, bi_mamba, bnn, cnn_bilstm, dgp, tn_ode
from grbplateau.reconstruction.networks.counter_rng import create_keys
from grbplateau.reconstruction.networks.layers import Dense

INPUTS = np.random.default_rng(0).normal(size=(2, 9, 3)).astype(np.float32)
"""Shape (batch, length, channels)."""


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def variational_layer(rng):
    """A layer whose weights have 1/e of the prior's standard deviation."""
    layer = bnn.VariationalDense(3, 2, rng)
    return eqx.tree_at(lambda layer: layer.log_sigma, layer, layer.log_sigma - 1)


@pytest.fixture
def sparse_layer(rng):
    """A layer whose kernel variance and length scale are both ln 2."""
    layer = dgp.SparseGPLayer(4, np.log(2), rng)
    return eqx.tree_at(lambda layer: layer.whitened_values, layer, INPUTS[0, :4, 0])


def assert_close(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=tolerance, equal_nan=False)


def apply_dense(layer, inputs):
    return inputs @ layer.weight + layer.bias


def run_compiled(function, *arguments):
    """Compile one program, which is faster than compiling each operation separately."""
    return jax.jit(lambda: function(*map(jnp.asarray, arguments)))()


def test_tcn_is_causal(rng):
    network = get_model("tcn", {"window": 9, "filters": 8}).build_network(rng)
    predict_sequence = eqx.filter_jit(network.predict_sequence)
    perturbed = INPUTS.copy()
    perturbed[:, 5] += 1
    is_changed = predict_sequence(perturbed) != predict_sequence(INPUTS)
    assert is_changed[0].tolist() == [False] * 5 + [True] * 4


@pytest.mark.parametrize("length", [1, 9])
def test_bidirectional_lstm_matches_recurrence(length, rng):
    layer = cnn_bilstm.BiLSTM(3, 4, rng, length=length, activation="tanh")
    expected = np.zeros((length, 2, 4))
    for direction, positions in enumerate([range(length), reversed(range(length))]):
        hidden = np.zeros(4)
        cell = np.zeros(4)
        for position in positions:
            gates = apply_dense(layer, INPUTS[0, position]).reshape(-1, 2, 4)[:, direction]
            if length > 1:
                gates = gates + (hidden @ layer.recurrent_weight[direction]).reshape(4, 4)
            cell = expit(gates[-1]) * cell + expit(gates[0]) * np.tanh(gates[1])
            hidden = expit(gates[2]) * np.tanh(cell)
            expected[position, direction] = hidden
    assert_close(run_compiled(layer, INPUTS[:, :length])[0], expected.reshape(length, 8))


def test_attention_gate_matches_formula(rng):
    gate = attention_unet.AttentionGate(3, 3, rng)
    coarse = INPUTS**2
    hidden = apply_dense(gate.skip_projection, INPUTS) + apply_dense(gate.coarse_projection, coarse)
    attention = expit(apply_dense(gate.score_projection, np.maximum(hidden, 0)))
    assert_close(run_compiled(gate, INPUTS, coarse), INPUTS * attention)


def test_max_pooling_keeps_last_position_of_odd_length():
    maxima = [INPUTS[:, start : start + 2].max(axis=1) for start in range(0, 9, 2)]
    assert_close(run_compiled(attention_unet.apply_max_pooling, INPUTS), np.stack(maxima, axis=1))


@pytest.mark.parametrize("length", [1, 9])
def test_selective_scan_matches_convolution(length, rng):
    inputs = INPUTS[:, :length]
    step_sizes = np.abs(inputs) / 2
    input_matrix, output_matrix = rng.normal(size=(2, 2, length, 5))
    decay_rates = rng.random((3, 5))
    elapsed = np.cumsum(step_sizes[0], axis=0)
    expected = np.zeros((length, 3))
    for target in range(length):
        for source in range(target + 1):
            decay = np.exp(-(elapsed[target] - elapsed[source])[:, None] * decay_rates)
            gain = decay @ (input_matrix[0, source] * output_matrix[0, target])
            expected[target] += gain * step_sizes[0, source] * inputs[0, source]
    outputs = bi_mamba.run_selective_scan(
        inputs, step_sizes, input_matrix, output_matrix, decay_rates if length > 1 else None
    )
    assert_close(outputs[0], expected)


def test_kl_divergence_matches_monte_carlo(variational_layer, rng):
    posterior = stats.norm(variational_layer.mean, np.exp(variational_layer.log_sigma))
    draws = posterior.rvs((100_000, 4, 2), rng)
    log_ratios = posterior.logpdf(draws) - stats.norm.logpdf(draws, 0, 0.1)
    divergence = run_compiled(variational_layer.compute_kl_divergence)
    assert_close(divergence, log_ratios.mean(axis=0).sum(), 0.01)


def test_variational_layer_has_expected_output_scatter(variational_layer, rng):
    draw_outputs = jax.vmap(variational_layer, (None, 0))
    outputs = np.asarray(run_compiled(draw_outputs, INPUTS[0], create_keys(rng, (4000,))))
    expected = 0.1 / np.e * np.sqrt(1 + np.sum(INPUTS[0] ** 2, axis=1))
    assert_close(outputs.std(axis=0)[:, 0], expected, 0.006)


def test_sparse_layer_interpolates_inducing_values(sparse_layer):
    inducing_inputs = sparse_layer.inducing_inputs
    separations = np.subtract.outer(inducing_inputs, inducing_inputs) / np.log(2)
    kernel = np.log(2) * np.exp(-0.5 * separations**2)
    expected = np.linalg.cholesky(kernel) @ sparse_layer.whitened_values
    assert_close(run_compiled(sparse_layer.compute_mean, inducing_inputs), expected, 1e-3)


def test_sparse_layer_variance_ranges_from_zero_to_prior(sparse_layer):
    inputs = np.array([sparse_layer.inducing_inputs[1], 50])
    _, conditional_variance = run_compiled(sparse_layer.compute_projection, inputs)
    assert conditional_variance.tolist() == pytest.approx([0, np.log(2)], abs=1e-3)


def test_time_aware_lstm_matches_recurrence(rng):
    layer = tn_ode.TimeAwareLSTM(3, 4, rng)
    time_steps = np.abs(INPUTS[..., 0])
    hidden = np.zeros(4)
    cell = np.zeros(4)
    for inputs, time_step in zip(INPUTS[0], time_steps[0], strict=True):
        short_term = np.tanh(apply_dense(layer.short_term_memory, cell))
        cell = cell - short_term + short_term / np.log(np.e + time_step / 0.05)
        gates = apply_dense(layer.gates, np.r_[inputs, hidden]).reshape(4, 4)
        input_gate, candidate, output_gate, forget_gate = gates
        cell = expit(forget_gate) * cell + expit(input_gate) * np.tanh(candidate)
        hidden = expit(output_gate) * np.tanh(cell)
    assert_close(run_compiled(layer, INPUTS, time_steps)[0], hidden)


def test_latent_ode_matches_scipy(rng):
    ode = tn_ode.LatentODE(Dense(3, 8, rng), Dense(8, 3, rng))

    def compute_derivative(time, z):
        return apply_dense(ode.output_layer, np.tanh(apply_dense(ode.hidden_layer, z)))

    solution = integrate.solve_ivp(compute_derivative, (0, 0.7), INPUTS[0, 0], rtol=1e-8)
    assert_close(run_compiled(ode, INPUTS[0, :1], [0.7])[0], solution.y[:, -1], 5e-3)
