"""An audit as HTML to share: figures and verdicts, with no trip and no place."""

from ..evaluation.html.elements import document, paragraph, section, table, warning
from .findings import FAIL
from .result import Audit


def privacy_section(audit: Audit) -> str:
    """For `comparison_html(sections=...)`, or a page of its own."""
    return section(
        "Privacy",
        (warning if audit.verdict == FAIL else paragraph)(audit.headline),
        table(audit.findings_table().reset_index()),
        *(warning(advice.text) for advice in audit.advice),
        paragraph("Each attack on membership, with its interval:"),
        table(audit.attacks_table().reset_index()),
        *map(paragraph, [audit.method, *audit.notes]),
    )


def privacy_html(audit: Audit) -> str:
    return document("What the model and its trips give away", [privacy_section(audit)])
