"""An audit as one page of HTML: figures and verdicts, with no trip and no place."""

from html import escape

from ..evaluation.html.elements import document, paragraph, section, table, warning
from . import guarantee
from .attacks import ATTACKS
from .findings import CHECKS, PASS
from .result import Audit

STYLE = """<style>
body { max-width: 62em; font-size: 14px } h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin-top: 1.2em }
p, ul { margin: .5em 0; max-width: none } table { width: 100%; font-size: 12px } td { vertical-align: top }
.findings td:nth-child(-n+2), .attacks td:nth-child(2) { white-space: normal }
@page { margin: 1cm } @media print { body { max-width: none; margin: 0; zoom: .68 } }
</style>"""
WORDS = "A member is someone whose trips a model learned from, and an outsider is anyone else."


def privacy_html(audit: Audit) -> str:
    """The page for a data-protection officer."""
    card, findings, attacks = audit.card, audit.findings_table(), audit.attacks_table()
    findings.insert(0, "what it measures", [CHECKS[name].meaning for name in audit.findings])
    attacks.insert(0, "takes a trip for a member's if", attacks.index.map(ATTACKS))
    results = [
        section(
            "The checks",
            paragraph(audit.method),
            f'<div class="findings">{table(findings.reset_index())}</div>',
            *(paragraph(note.text) for note in audit.notes),
        )
    ]
    if len(attacks):
        attacker = paragraph(
            "The attacker holds people's real trips, and asks who is a member. The checks above take the "
            "best attack, less what the best of several gains by luck. A cleverer attacker may do better."
        )
        results.append(
            section("The attacks", attacker, f'<div class="attacks">{table(attacks.reset_index())}</div>')
        )
    if card and card.epsilon and card.delta:
        promised = [card.guarantee, *guarantee.explained(card.epsilon, card.delta)]
        before = section("The guarantee", *map(paragraph, promised))
        after = [section("Several models", paragraph(guarantee.composition(card.epsilon, card.delta)))]
    else:
        known = card.guarantee if card else "The audit of trips alone cannot tell whether one holds for them."
        before, after = section("The guarantee", warning(known)), []
    return document(
        f"Privacy audit of {audit.subject}",
        [STYLE, *_verdict(audit), paragraph(WORDS), before, *results, _not_covered(), *after],
    )


def _verdict(audit: Audit) -> list[str]:
    text = " ".join([audit.headline, *(advice.text for advice in audit.advice)])
    return [f"<p><b>{escape(text)}</b></p>" if audit.verdict == PASS else warning(text)]


def _not_covered() -> str:
    reading = f'{escape(guarantee.READING_STEPS)} <a href="docs/privacy.md">docs/privacy.md</a>.'
    *first, last = map(escape, guarantee.NOT_COVERED)
    return section(
        "What is not covered", "<ul>", *(f"<li>{item}</li>" for item in (*first, reading, last)), "</ul>"
    )
