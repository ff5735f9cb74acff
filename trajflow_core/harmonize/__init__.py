"""Between trips of any size and place, and a fixed number of keypoints in a common frame."""

from .frame import Frame
from .methods import HARMONIZERS, Harmonizer
from .rdp import rdp_keypoints
from .reconstruction import reconstruct
from .tolerance import rdp_within

__all__ = ["HARMONIZERS", "Frame", "Harmonizer", "rdp_keypoints", "rdp_within", "reconstruct"]
