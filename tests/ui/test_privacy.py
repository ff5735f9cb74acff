"""The Privacy page in Chromium, with a model of the user's own."""

from playwright.sync_api import expect
from town import town, trained

from trajflow_core.files import prepare
from trajflow_core.ui.workspace import datasets, models


def test_the_page_audits_a_model_and_reports_no_trip(page, address, served_home, monkeypatch):
    monkeypatch.setenv("TRAJFLOW_HOME", str(served_home))
    datasets.add("Residents", *prepare(town(600, people=260)))
    trained(datasets.file_of("Residents"), 20, models.folder_of("Town"))

    page.goto(f"{address}/Privacy?model=Town")
    expect(page.get_by_text("This is the quick audit that training ran")).to_be_visible()
    expect(page.locator("iframe")).to_have_count(0)

    page.goto(f"{address}/Privacy?model=Town&data=Residents")
    expect(page.get_by_text("20,000 generated trips")).to_be_visible()
    expect(page.frame_locator("iframe").get_by_text("Nearest real trip")).to_be_visible()
    figure = page.get_by_role("row").filter(has_text="Membership by trip: AUC").get_by_role("cell").nth(1)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    report = download.value.path().read_text()
    assert figure.inner_text() in report and "<img" not in report and "resident" not in report
