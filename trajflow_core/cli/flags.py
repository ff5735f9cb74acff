"""The API's options, spelled as flags."""

import shlex
from collections.abc import Mapping

from ..errors import Option

FLAGS = {"columns": "column", "settings": "set", "profiles": "profile"}  # where the flag has another name


def as_flag(option: Option) -> str:
    flag, value = "--" + FLAGS.get(option.name, option.name).replace("_", "-"), option.value
    flag = flag[1:] if len(flag) == 3 else flag  # one letter
    if value is None or value is True:
        return flag
    if value is False:
        return flag.replace("--", "--no-")
    values = [f"{key}={item}" for key, item in value.items()] if isinstance(value, Mapping) else [str(value)]
    return " ".join(f"{flag} {shlex.quote(text)}" for text in values)
