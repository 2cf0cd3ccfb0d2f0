import jax
import numpy as np
import pytest

from grbplateau.reconstruction.networks.layers import Conv


@pytest.mark.parametrize(("causal", "padding"), [(True, (4, 0)), (False, (2, 2))])
def test_convolution_matches_jax(causal, padding):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 9, 3)).astype(np.float32)
    layer = Conv(3, 4, rng, kernel_size=3, length=9, dilation=2, causal=causal)
    expected = jax.lax.conv_general_dilated(
        inputs,
        layer.weight.reshape(3, 3, 4),
        window_strides=(1,),
        padding=[padding],
        rhs_dilation=(2,),
        dimension_numbers=("NWC", "WIO", "NWC"),
    )
    np.testing.assert_allclose(layer(inputs), expected, atol=2e-5, rtol=2e-5, equal_nan=False)
