"""Privacy: the audit's verdicts, and the riskiest generated trips beside the real ones nearest to them."""

from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import streamlit as st

from ..auditing import FAIL, PASS, TOO_FEW, Audit, audit
from ..auditing.copies import ClosestPairs
from ..auditing.html import privacy_html
from ..data.trips import Trips
from ..evaluation.html.pictures import COLOURS
from ..model.card import Card
from ..model.splits import fingerprint
from ..simulation import simulate
from .basemap import streets_of
from .choices import ChosenModel, cached, data_named
from .controls import LABELS, in_app_words
from .downloads import offer_download
from .layers import trips_layer
from .map import draw_map
from .markdown import NOT_FOR_SHARING, escaped
from .memory import ask, remembered
from .page import NeedsInput, messages
from .pairs import judged
from .workspace import audits, datasets, models

BADGES = {PASS: "green", FAIL: "red", TOO_FEW: "gray"}
SIMULATED_OUTSIDERS = 2000  # trips


def show_audit(chosen: ChosenModel) -> None:
    key = f"audit of {chosen.key}"
    with messages():
        _ask_audit(chosen, key)
        if request := remembered().get(key):
            try:
                remembered()[f"{key}, riskiest"] = _audit(chosen, *request)
            except Exception:  # and not a change of page, after which this waits for the same audit
                del remembered()[key]
                raise
            del remembered()[key]
    if (result := audits.read(chosen.name)) is None:
        return
    _show_findings(result)

    def write(path: Path) -> None:
        path.write_text(privacy_html(result), encoding="utf-8")

    badge = ":gray-badge[For the data's owner] It has no trip or place, but exact figures."
    offer_download("Download the report", f"{chosen.name} audit.html", write, badge, primary=False)
    if riskiest := remembered().get(f"{key}, riskiest"):
        _show_riskiest(riskiest, chosen, f"{key} {id(riskiest)}")


def _ask_audit(chosen: ChosenModel, key: str) -> None:
    training, is_shipped = judged(chosen).training, models.is_shipped(chosen.model.card)
    if training is None and not is_shipped:
        raise NeedsInput(
            "An audit needs the trips that the model learned from, and none of the app's data sets is that. "
            "Add them on the Data page, read in the same way as for training."
            if chosen.model.record
            else "Only a model's owner can audit it. That takes the trips that it learned from, and its "
            "private record, which stays where it was trained."
        )
    people = f"the people of {training.name}" if training else "the simulated people whom it learned from"
    st.text(f"The audit attacks the model, to see what it gives away about {people}.")
    if training:
        st.caption("Even the shortest audit can take a few minutes, whatever “Minutes” says.")
    row, holdout, minutes = st.container(horizontal=True, vertical_alignment="bottom"), None, 5.0
    pressed = row.button("Audit this model", type="primary")
    if training:
        hint = "The most that it plans for. One round of attacks is made, however long that takes."
        limits = {"min_value": 0.1, "max_value": 600.0, "step": 1.0, "format": "%g", "width": 150}
        minutes = ask(row.number_input, LABELS["minutes"], minutes, "audit minutes", help=hint, **limits)
        holdout = ask(
            row.selectbox,
            LABELS["holdout"],
            None,
            options=[name for name in datasets.names() if name != training.name],
            placeholder="Not needed",
            help="With other people's trips, the model itself is attacked. Without, the audit splits the "
            "data by person, and attacks models that it trains in the same way.",
            width=300,
        )
    if pressed:
        remembered()[key] = holdout, minutes, uuid4().hex


@cached("Auditing, which takes minutes. You can use the other pages meanwhile…")
def _audit(chosen: ChosenModel, holdout: str | None, minutes: float, press: str) -> ClosestPairs | None:
    """Saves its figures, and returns the riskiest trips, which are real ones and so stay in memory."""
    model = chosen.model
    if training := judged(chosen).training:
        trips = training.given, data_named(holdout).trips if holdout else None
    else:
        trips = _simulated_people(model.card)
        if fingerprint(trips[0]) != model.card.data:  # another processor may round differently
            model = replace(model, record=None)
    result = audit(model, *trips, minutes=minutes)
    audits.save(chosen.name, result, training.name if training else None)
    return result.riskiest


def _simulated_people(card: Card) -> tuple[Trips, Trips]:
    """A shipped model's training trips, made again as scripts/train_shipped does, and other people's."""
    assert card.region is not None
    members, others = simulate(card.trips, 0, card.region), simulate(SIMULATED_OUTSIDERS, 1, card.region)
    return members, replace(others, table=others.table.assign(user_id="other " + others.table["user_id"]))


def _show_findings(result: Audit) -> None:
    st.subheader(result.headline, anchor=False)
    findings = result.findings_table()
    findings["verdict"] = ":" + findings["verdict"].map(BADGES) + "-badge[" + findings["verdict"] + "]"
    st.table(findings, border="horizontal")
    if result.advice:
        st.markdown(escaped(" ".join(map(in_app_words, result.advice))))
    if result.verdict == TOO_FEW and result.card and result.card.protected:
        st.markdown("The model's guarantee holds whatever the audit can tell.")
    st.caption(escaped(" ".join([result.method, *map(in_app_words, result.notes)])))
    if result.attacks:
        with st.expander("Each attack on membership"):
            st.table(result.attacks_table(), border="horizontal")


def _show_riskiest(pairs: ClosestPairs, chosen: ChosenModel, scene: str) -> None:
    st.subheader("The riskiest generated trips", anchor=False)
    kind = "simulated" if pairs.real.are_simulated else "real"
    if kind == "real":
        st.markdown(f"{NOT_FOR_SHARING} This map shows real trips. The report does not.")
    ranks = range(1, len(pairs.generated) + 1)
    row = ask(st.segmented_control, "Riskiest first", 1, options=ranks, required=True) - 1
    st.caption(
        f"This trip runs {pairs.metres[row]:,.0f} m from the {kind} one on average, and "
        f"{pairs.others_metres[row]:,.0f} m from the nearest trip of anyone else. Among so many trips a few "
        "come close by chance; the first check above says whether too many do."
    )
    panels = {
        "Generated": [trips_layer(pairs.generated.take([row]), "Generated", COLOURS["Generated"])],
        f"Nearest {kind} trip": [trips_layer(pairs.real.take([row]), kind.title(), COLOURS["Real"])],
    }
    draw_map("riskiest", panels, f"{scene} {row}", streets_of(chosen), reserved_pixels=330)
