"""Which encoding a text file is in."""

from pathlib import Path

from bs4 import UnicodeDammit

# After any byte-order mark, the first that fits. Statistical detectors miss Shift-JIS in a table of numbers.
ENCODINGS = ["utf-8", "cp932", "cp1252", "latin-1"]


def encoding_of(path: Path) -> str:
    content = path.read_bytes() or b" "  # an empty file would draw a false warning
    return str(UnicodeDammit(content, user_encodings=ENCODINGS).original_encoding)
