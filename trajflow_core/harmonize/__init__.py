"""Between trips of any size and place, and a fixed number of keypoints in a common frame."""

from .frame import Frame
from .paths import Paths
from .rdp import rdp_keypoints
from .reconstruction import reconstruct

__all__ = ["Frame", "Paths", "rdp_keypoints", "reconstruct"]
