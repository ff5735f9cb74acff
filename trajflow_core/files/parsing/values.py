"""Numbers, angles and labels as people write them. What cannot be read is missing."""

from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
GROUPED = r"^-?\d{1,3}((,\d{3}){2,}|(\.\d{3}){2,}|([ ']\d{3})+)$"  # a single comma or point is a decimal one
ANGLE = (
    r"^(?P<before>[NSEW-]?) *(?P<degrees>\d+\.?\d*) *[°度]? *"
    r"(?:(?P<minutes>\d+\.?\d*) *['\x{2032}分] *)?"
    r"(?:(?P<seconds>\d+\.?\d*) *(?:\"|''|\x{2032}{2}|秒) *)?(?P<after>[NSEW]?)$"
)
NULL_WORDS = r"n/?a|#n/a|<na>|nan|nat|null|\(null\)|nil|none|undefined|missing|\\n|[-?.]+"
TRUE_WORDS, FALSE_WORDS = r"1|1\.0|true|t|yes|y|wahr|vrai", r"0|0\.0|false|f|no|n|falsch|faux"
FORMULA = r"'*[=+\-@\t\r]"  # a spreadsheet would run this, unless an apostrophe is put before it


def text_of(column: pd.Series) -> pa.Array:
    text = pa.array(column.astype("str"), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def tidied(text: pa.Array) -> pa.Array:
    """Upper case, trimmed, and with full-width characters made plain."""
    return pc.utf8_upper(pc.utf8_trim_whitespace(pc.utf8_normalize(text, "NFKC")))


def floats(text: pa.Array) -> np.ndarray:
    try:
        values = text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring(tidied(text), "\N{MINUS SIGN}", "-")
        if (grouped := pc.match_substring_regex(text, GROUPED)).true_count:
            text = pc.if_else(grouped, pc.replace_substring_regex(text, "[,. ']", ""), text)
        text = pc.replace_substring(text, ",", ".")
        values = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False, writable=True)


def numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    return floats(text_of(column))


def angles(column: pd.Series) -> np.ndarray:
    """Degrees from numbers, or from text like 125.76W and 35°39'31"N."""
    values = numbers(column)
    if (unread := np.isnan(values)).any():
        parts = pc.extract_regex(pc.replace_substring(tidied(text_of(column[unread])), ",", "."), ANGLE)
        before, degrees, minutes, seconds, after = parts.flatten()
        size = floats(degrees) + np.nan_to_num(floats(minutes)) / 60 + np.nan_to_num(floats(seconds)) / 3600
        values[unread] = np.where(matches(before, "[SW-]") | matches(after, "[SW]"), -size, size)
    return values


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def are_whole(values: pd.Series) -> bool:
    return bool((values % 1 == 0).all() and (values.abs() < 2**63).all())


def labels(column: pd.Series, keywords: bool = False) -> pd.Categorical:
    """Ids as text, exactly as written. Keywords, such as modes, are also brought to one spelling."""
    sizes = None
    if isinstance(column.dtype, pd.CategoricalDtype):  # only the first of each run of equal rows is read
        starts = np.flatnonzero(np.diff(column.array.codes, prepend=np.int8(-2)))
        column, sizes = column.iloc[starts], np.diff(starts, append=len(column))
    codes, distinct = pd.factorize(column)
    names = pd.Series(distinct)
    if len(names) and isinstance(names.iloc[0], bytes):
        names = names.map(_text_of_bytes)
    if pd.api.types.is_float_dtype(names) and are_whole(names):
        names = names.astype("int64")  # whole numbers that a missing value turned into floats
    names = names.astype("str").str.strip(" \t\r\n\0\xa0\u3000")
    if keywords:
        names = names.str.normalize("NFKC").str.upper().str.rstrip(".")
    elif not names.str.isascii().all():
        names = names.str.normalize("NFC")
    text = text_of(names)
    merged = pc.if_else(pc.equal(text, ""), None, text).dictionary_encode()
    renumbered = np.append(merged.indices.fill_null(-1).to_numpy(), np.int32(-1))
    found = pd.Categorical.from_codes(renumbered[codes], pd.Index(merged.dictionary.to_pandas(), dtype="str"))
    return found if sizes is None else found.repeat(sizes)


def _text_of_bytes(value: bytes) -> str:
    if value.isascii() and value.decode().isprintable():
        return value.decode()
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def is_word(values: pd.Categorical, pattern: str) -> np.ndarray:
    """Where the whole label matches, in any case."""
    return np.append(matches(text_of(values.categories.to_series()), f"(?i)^({pattern})$"), False)[
        values.codes
    ]


def without(values: pd.Categorical, pattern: str) -> pd.Categorical:
    """The labels, with those that match made missing."""
    unwanted = matches(text_of(values.categories.to_series()), f"(?i)^({pattern})$")
    return values.remove_categories(values.categories[unwanted]) if unwanted.any() else values


def unique(ids: pd.Series) -> pd.Series:
    """Ids in which the second 7 has become 7-2, the third 7-3, and so on."""
    clashing = repeated = ids.duplicated() & ids.notna()
    while clashing.any():
        copy = ids.groupby(ids, dropna=False).cumcount() + 1
        ids = ids.mask(clashing, ids + "-" + copy.astype("str"))
        clashing = repeated & ids.duplicated(keep=False)
    return ids
