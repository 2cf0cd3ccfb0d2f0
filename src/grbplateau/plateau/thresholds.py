"""The thresholds that define a plateau and the segments around it.

The fit applies them to posterior draws, and the simulator applies them to true afterglows. An index
is a decay index: the flux is proportional to t^-index.
"""

MAX_PLATEAU_INDEX = 0.75
"""A plateau has a smaller index. An afterglow without energy injection has a larger one."""
MIN_PLATEAU_LENGTH_DEX = 0.3
"""The interval of log time over which the index must stay below `MAX_PLATEAU_INDEX`."""
MAX_PLATEAU_RISE_DEX = 1.0
"""An interval in which the flux rises by more is an onset or a flare, and not a plateau."""
MIN_BREAK_STEEPENING = 0.3
"""The increase of the index at a late break. A draw may have smaller, unconstrained breaks."""
MIN_DECAY_LENGTH_DEX = 0.5
"""Without a plateau, a shorter segment is the normal decay only if no longer one follows."""
MIN_DROP_INDEX = 3.0
"""A plateau ends in a drop if the next index is larger, which no external shock can produce."""
MIN_STEEP_DECAY_INDEX = 2.0
"""The tail of the prompt emission has an index of 2 plus its spectral index."""
MAX_PROMPT_END_SECONDS = 1000.0
"""A shallow interval is prompt emission if a steep decay follows it before this time."""
MAX_T90_FRACTION = 0.1
"""Such an interval is still a plateau if T90 is under this fraction of its end time."""
W07_FIT_RANGE_DEX = 1.5
"""The W07 curve is fitted to each draw up to this log time after the plateau's break."""
MIN_FLARE_CONTRAST = 1 / 3
"""A point is in a flare if flares add this fraction of the afterglow's flux."""
MIN_SEGMENT_DETECTIONS = 2
"""The detections required in a late segment, and in a plateau where flares do not outshine it. With
fewer, the segment lies in a gap and is not constrained."""
MIN_FEATURE_PROBABILITY = 0.6
"""The posterior probability from which a plateau, steep decay, late break or flare is reported."""
