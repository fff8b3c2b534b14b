"""A constant-velocity Kalman filter for many boxes at once.

A box is its centre, width and height in pixels, and time is in frames. The four numbers move independently, so each
has a 2 × 2 covariance of its own. The noise grows with the box, by the factors of DeepSORT and ByteTrack.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookonce.boxes import Floats, centres, sizes

States = NDArray[Any]  # [N] records of STATE

STATE = np.dtype(
    [(name, np.float64, 4) for name in ("position", "velocity", "position_variance", "covariance", "velocity_variance")]
)
_POSITION_NOISE, _VELOCITY_NOISE = 1 / 20, 1 / 160
_FIRST_SPEED = 0.5  # box sizes a frame. ByteTrack's 1/16 suits people, and is slow to learn the speed of a car.


def start(boxes: Floats) -> States:
    """Boxes at rest, whose velocity is still unknown."""
    states = np.zeros(len(boxes), STATE)
    states["position"] = _centre_and_size(boxes)
    states["position_variance"] = _variance(states, 2 * _POSITION_NOISE)
    states["velocity_variance"] = _variance(states, 10 * _VELOCITY_NOISE)
    states["velocity_variance"][:, :2] = _variance(states, _FIRST_SPEED)[:, :2]
    return states


def predicted(states: States, frames: int) -> States:
    ahead = states.copy()
    ahead["position"] += frames * states["velocity"]
    ahead["position_variance"] += 2 * frames * states["covariance"] + frames**2 * states["velocity_variance"]
    ahead["position_variance"] += frames * _variance(states, _POSITION_NOISE)
    ahead["covariance"] += frames * states["velocity_variance"]
    ahead["velocity_variance"] += frames * _variance(states, _VELOCITY_NOISE)
    return ahead


def corrected(states: States, boxes: Floats) -> States:
    """Each state after seeing its row of `boxes`."""
    error = _centre_and_size(boxes) - states["position"]
    error_variance = states["position_variance"] + _variance(states, _POSITION_NOISE)
    position_gain, velocity_gain = states["position_variance"] / error_variance, states["covariance"] / error_variance
    after = states.copy()
    after["position"] += position_gain * error
    after["velocity"] += velocity_gain * error
    after["position_variance"] *= 1 - position_gain
    after["covariance"] *= 1 - position_gain
    after["velocity_variance"] -= velocity_gain * states["covariance"]
    return after


def boxes_of(states: States) -> Floats:
    centre, size = states["position"][:, :2], states["position"][:, 2:].clip(0)
    return np.hstack([centre - size / 2, centre + size / 2], dtype=np.float32)


def _centre_and_size(boxes: Floats) -> Floats:
    return np.hstack([centres(boxes), sizes(boxes)])


def _variance(states: States, noise: float) -> NDArray[np.float64]:
    return np.square(noise * states["position"][:, [2, 3, 2, 3]].clip(1))
