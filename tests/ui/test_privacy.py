"""The Privacy page in Chromium, with a model of the user's own."""

from playwright.sync_api import expect
from town import town, trained

from trajflow_core.files import prepare
from trajflow_core.ui.workspace import datasets, models


def test_one_click_audits_a_model_of_few_people_and_reports_no_trip(page, address, served_home, monkeypatch):
    monkeypatch.setenv("TRAJFLOW_HOME", str(served_home))
    datasets.add("Residents", *prepare(town(120, people=30)))
    model = trained(datasets.file_of("Residents"), 20, folder := models.folder_of("Town"))
    files = sorted(folder.iterdir())

    page.goto(f"{address}/Privacy?model=Town")
    expect(page.get_by_text("choose the data that it learned from")).to_be_visible()

    page.goto(f"{address}/Privacy?model=Town&data=Residents")
    page.get_by_label("Minutes").fill("0.1")
    page.get_by_label("Minutes").press("Enter")
    page.get_by_role("button", name="Audit this model").click()
    expect(page.get_by_text("The audit fails")).to_be_visible(timeout=180_000)
    expect(page.frame_locator("iframe").get_by_text("Nearest real trip")).to_be_visible()
    figure = page.get_by_role("row").filter(has_text="Membership by trip: AUC").get_by_role("cell").nth(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    report = download.value.path().read_text()
    assert figure.inner_text() in report and f"Town (id {model.card.id})" in report
    assert "<img" not in report and "resident" not in report and sorted(folder.iterdir()) == files
