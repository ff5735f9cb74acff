"""Which encoding a text file is in."""

from contextlib import suppress
from pathlib import Path

# After any byte-order mark, the first that fits. Statistical detectors miss Shift-JIS in a table of numbers.
ENCODINGS = ["utf-8", "cp932", "cp1252"]


def encoding_of(path: Path) -> str:
    from bs4.dammit import EncodingDetector  # slow to load, and needed only for text

    with path.open("rb") as file:
        _, marked = EncodingDetector.strip_byte_order_mark(file.read(4))
    for encoding in filter(None, [marked, *ENCODINGS]):
        with suppress(UnicodeError), path.open(encoding=encoding, newline="") as text:
            while text.read(2**20):  # a block at a time, since the file may not fit in memory
                pass
            return encoding
    return "latin-1"
