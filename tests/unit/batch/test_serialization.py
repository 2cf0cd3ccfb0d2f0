import pickle
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import MappingProxyType

import msgpack
import numpy as np
import pytest
from astropy import units as u
from astropy.table import Column, MaskedColumn, QTable, Table

import grbplateau as gp
from grbplateau.batch import serialization
from grbplateau.batch.checkpoint_keys import compute_checkpoint_key
from grbplateau.batch.serialization import SerializationError, deserialize_value, serialize_value
from grbplateau.core.bandpass import Regime, parse_bandpass
from grbplateau.stats.estimates import Estimate


def assert_round_trip(value):
    """Compare by checkpoint key, which covers every type and value, and treats NaNs as equal."""
    restored = deserialize_value(serialize_value(value))
    assert type(restored) is type(value)
    assert compute_checkpoint_key(restored) == compute_checkpoint_key(value)
    return restored


@pytest.mark.parametrize(
    "value",
    [
        None,
        [1, 2.5, "a", b"b", True, -(10**30), 1 + 2j, Path("a/b")],
        {(1, "a"): ((), [()]), 2: {3}, "b": frozenset({"c"})},
        OrderedDict(b=1, a=MappingProxyType({"c": 2})),
        [np.float64(1.5), np.float32(2), np.int8(3), np.True_, np.str_(""), np.datetime64("2020")],
        np.arange(6.0).reshape(2, 3),
        np.arange(6, dtype=">i2")[::2],
        np.empty((0, 3)),
        np.array(2.0),
        np.array(["a", "αβ"]),
        np.array([(1, 2.0)], dtype=[("a", int), ("b", float)]),
        np.array([[1, 2], "a", None], dtype=object),
        [1, 2] * u.mJy,
        3 * u.one,
        u.Unit(1.234567891234e-11 * u.erg / u.cm**2 / u.s),
        Estimate.from_normal(1, 0.1),
        Regime.XRAY,
        parse_bandpass("0.3-10 keV"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_value_round_trips(value):
    assert_round_trip(value)


def test_array_keeps_memory_order():
    array = np.arange(6).reshape(2, 3).T
    restored = assert_round_trip(array)
    assert restored.flags.f_contiguous


@pytest.mark.parametrize("is_writeable", [True, False])
def test_array_keeps_writeable_flag(is_writeable):
    array = np.ones(3)
    array.flags.writeable = is_writeable
    assert deserialize_value(serialize_value(array)).flags.writeable == is_writeable


@pytest.mark.parametrize("table_class", [Table, QTable])
def test_table_keeps_units_masks_and_metadata(table_class):
    time = Column([1.0, 2.0], unit="s", description="since the trigger", format=".1f")
    table = table_class({"time": time, "n": MaskedColumn([1, 2], mask=[0, 1])}, meta={"z": 1.5})
    restored = deserialize_value(serialize_value(table))
    assert type(restored) is table_class
    assert type(restored["time"]) is type(table["time"])
    assert restored.pformat() == table.pformat()
    assert restored["time"].info.description == "since the trigger"
    assert restored["n"].mask.tolist() == [False, True]
    assert restored.meta == {"z": 1.5}


def test_jax_array_keeps_precision():
    import jax

    with jax.enable_x64(True):
        array = jax.device_put(np.array([1 / 3]))
    restored = deserialize_value(serialize_value(array))
    assert isinstance(restored, jax.Array)
    assert np.asarray(restored).tolist() == [1 / 3]


def test_lightcurve_round_trips(make_curve):
    assert not assert_round_trip(make_curve()).flux.flags.writeable


@pytest.mark.parametrize("method", ["posterior", "least-squares"])
def test_plateau_fit_round_trips(make_curve, method):
    fit = gp.fit_plateau(make_curve(), method=method)
    assert np.isfinite(assert_round_trip(fit).log_ta.value)


def test_physics_round_trips(make_curve):
    fit = gp.fit_plateau(make_curve().replace(flux_kind="unabsorbed"))
    physics = gp.derive_physics(fit, gp.Catalog(name=[fit.name], redshift=1, photon_index=2))
    assert np.isfinite(assert_round_trip(physics).log_la.value)


@pytest.mark.parametrize("model", ["population", "gp", "isotonic", "polynomial", "qss", "w07-10"])
def test_reconstruction_round_trips(make_curve, model):
    reconstruction = gp.reconstruct(make_curve(), model=model)
    expected = reconstruction.draw([1e3, 1e4], n=3)
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(assert_round_trip(reconstruction).draw([1e3, 1e4], n=3), expected)


@dataclass(frozen=True, slots=True)
class UserRecord:
    value: float


def test_user_class_round_trips_when_listed():
    assert deserialize_value(
        serialize_value(UserRecord(1.5), [UserRecord]), [UserRecord]
    ) == UserRecord(1.5)


def test_deserialize_rejects_user_class_that_is_not_listed():
    with pytest.raises(SerializationError, match="UserRecord is not allowed"):
        deserialize_value(serialize_value(UserRecord(1.5), [UserRecord]))


@pytest.mark.parametrize(
    "value",
    [UserRecord(1.5), object(), print, lambda: 1, partial(gp.read_lightcurve), np.ma.masked],
)
def test_serialize_rejects_unsupported_value(value):
    with pytest.raises(SerializationError, match="cannot be serialized"):
        serialize_value([value])


def pack_tagged(tag_name, *parts):
    return msgpack.packb([msgpack.ExtType(int(serialization._Tag[tag_name]), b""), *parts])


@pytest.mark.parametrize(
    "content",
    [
        b"",
        serialize_value(np.ones(3))[:-4],
        pickle.dumps([1]),
        msgpack.packb(msgpack.ExtType(99, b"")),
        pack_tagged("ARRAY", "|O", [1], "C", True, bytes(8)),
        pack_tagged("RECORD", "pathlib:Path", {}),
        pack_tagged("RECORD", "grbplateau.utils.filesystem:Path", {}),
        pack_tagged("RECORD", "grbplateau.batch.executors:WorkerPool", {}),
        pack_tagged("RECORD", "grbplateau.no_such_module:Record", {}),
        pack_tagged("RECORD", "grbplateau.__main__:Record", {}),
        pack_tagged("ENUM", "grbplateau.batch.runner:Failure", "reason"),
        pack_tagged("FUNCTION", "os:mkdir"),
        pack_tagged("FUNCTION", "grbplateau.utils.filesystem:write_atomically"),
    ],
    ids=range(13),
)
def test_deserialize_rejects_invalid_content(content):
    with pytest.raises(SerializationError, match="not a serialized result"):
        deserialize_value(content)
