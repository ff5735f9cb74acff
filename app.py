"""The app's entry point, which shows the first of the pages in pages/. Each of them stands alone."""

import runpy

from trajflow_core.runtime.bundled import bundled

# A redirect to that page would trap the browser's Back button.
runpy.run_path(str(bundled("pages/1_Home.py")))
