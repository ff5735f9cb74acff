"""`python -m trajflow_core` is the `trajflow` command, for launchers such as torchrun."""

import sys

from .cli import main

sys.exit(main())
