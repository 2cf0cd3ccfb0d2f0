"""Whether a flux includes absorption. The command imports this at start-up, so it needs no NumPy."""

from typing import Literal, get_args

FluxKind = Literal["observed", "unabsorbed", "unknown"]
FLUX_KINDS: tuple[FluxKind, ...] = get_args(FluxKind)
