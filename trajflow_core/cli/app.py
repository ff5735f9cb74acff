"""Open the app in a browser. It listens on this computer only."""

from argparse import ArgumentParser, Namespace

from ..errors import TrajFlowError
from ..runtime.bundled import bundled


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8501, or the next one free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: Namespace) -> None:
    if arguments.port is not None and not 0 < arguments.port < 2**16:
        raise TrajFlowError(f"The port must be from 1 to 65535, not {arguments.port}.")
    from streamlit.web.cli import main as streamlit

    options = [f"--server.port={arguments.port}"] if arguments.port else []
    options += ["--server.headless=true"] if arguments.no_browser else []
    streamlit(["run", str(bundled("app.py")), *options], prog_name="streamlit")
