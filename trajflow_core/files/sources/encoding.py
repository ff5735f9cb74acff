"""Bytes as text. The user's encoding wins, then one that the file declares, then chardet's guess."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO

from ...errors import Option, TrajFlowError

# With every encoding to choose from, a few words are too little evidence.
GUESSED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932", "gb18030")
# Windows programs declare the standard, and write their own superset of it.
SUPERSETS = {"shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030"}
XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!(?i:utf-?(?:16|32)))([\w.:-]+)""")
FOREIGN_WORD = re.compile(rb"(?<![@-~])[@-~]*[\x80-\xff][@-\xff]*")
BLOCK_BYTES = 2**18
SAMPLED_BLOCKS = 8
OTHER_ENCODING = Option("encoding", None, "for another encoding")


def read_text(path: Path, encoding: str | None = None) -> str:
    return path.read_text(encoding_of(path, encoding)).lstrip("\ufeff")


def encoding_of(path: Path, chosen: str | None = None) -> str:
    if chosen:
        return codec_named(chosen)
    with path.open("rb") as file:
        head = file.read(1024)
        if declared := XML_DECLARATION.match(head):
            return codec_named(declared[1].decode())
        if b"\0" in head:  # UTF-16 and UTF-32 cannot be cut into words byte by byte
            return _detected(head)
        file.seek(0)
        return guess_encoding(iter(partial(_whole_words, file), b""))


def guess_encoding(blocks: Iterable[bytes]) -> str:
    """Judged on the distinct words that are not ASCII, which a table's numbers would otherwise outweigh."""
    foreign = (block for block in blocks if not block.isascii())
    words = (word for block in islice(foreign, SAMPLED_BLOCKS) for word in FOREIGN_WORD.findall(block))
    return _detected(b"".join(word + b"\n" for word in dict.fromkeys(words)))


def is_code_page(encoding: str | None) -> bool:
    """Unlike Unicode's encodings, code pages cannot be told apart for certain."""
    return not (encoding or "ascii").lower().startswith(("utf", "ascii"))


def codec_named(name: str) -> str:
    try:
        "".encode(name)  # refuses codecs that are not for text, such as zip
        codec = codecs.lookup(name).name
    except LookupError:
        raise TrajFlowError(
            f"Unknown encoding {name!r}.", Option("encoding", "utf-8", "or the like")
        ) from None
    return SUPERSETS.get(codec, codec)


def _whole_words(file: BinaryIO) -> bytes:
    """The next block, and the rest of its last word: half a character would spoil the guess."""
    block = file.read(BLOCK_BYTES)
    following = islice(iter(partial(file.read, 1), b""), BLOCK_BYTES)
    return block + b"".join(takewhile(lambda byte: bytes(byte) >= b"@", following))


@lru_cache(64)
def _detected(sample: bytes) -> str:
    import chardet

    return codec_named(chardet.detect(sample, include_encodings=GUESSED)["encoding"] or "utf-8")
