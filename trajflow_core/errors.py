"""What the API tells its user: errors and advice, each with the options that would help, as data.

The text never names an option. Python spells them as keywords, the command line as flags, and the app
as its own controls.
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Option(NamedTuple):
    """A keyword of the API that would help.

    >>> Option("date_order", "dmy", "for 2014-02-01")
    """

    name: str  # the API's keyword
    value: Any = None  # to give it, or None where only the user can know
    purpose: str = ""  # what tells it from the alternatives, such as "for 2014-02-01"


Spelling = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    return f"{option.name}={'...' if option.value is None else repr(option.value)}"


class Advice(NamedTuple):
    """A warning or a suggestion. Any one of its options would help.

    >>> print(Advice("These logs name no people.", (Option("person_per", "file"),)))
    These logs name no people. Use person_per='file'.
    """

    text: str
    options: tuple[Option, ...] = ()

    def spelled(self, spell: Spelling = as_keyword) -> str:
        choices = [f"{spell(option)} {option.purpose}".strip() for option in self.options]
        return f"{self.text} Use {', or '.join(choices)}." if choices else self.text

    def __str__(self) -> str:
        return self.spelled()


class TrajFlowError(ValueError):
    """A problem that the user can mend: `text` names the cause, and any one of `options` cures it.

    >>> error = TrajFlowError("This file has several layers.", Option("layer", "trips"))
    >>> str(error)
    "This file has several layers. Use layer='trips'."
    """

    def __init__(self, text: str, *options: Option) -> None:
        super().__init__(text, *options)
        self.text, self.options = text, options

    @property
    def advice(self) -> Advice:
        return Advice(self.text, self.options)

    def __str__(self) -> str:
        return str(self.advice)
