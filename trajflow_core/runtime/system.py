"""What differs between operating systems."""

import subprocess
import sys
from typing import Any

WINDOWS = sys.platform == "win32"

# For `subprocess.Popen`: a process that Ctrl-C and the closing of the terminal do not reach.
DETACHED: dict[str, Any]
if sys.platform == "win32":  # which ignores `start_new_session`
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    DETACHED = {"start_new_session": True}
