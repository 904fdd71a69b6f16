"""The report in a real browser."""

import shutil

import pandas as pd
import pytest

import kpgen

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

MARKUP = "</script><!--<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=[*flags, "--disable-quic"])


@pytest.fixture
def page(browser, tmp_path):
    """The report of 43 records. It must load nothing and log no error, such as a breach of its policy."""
    rows = [
        (
            f"Graphs {MARKUP}",
            "Étude of 😀 lock-free graph pruning.",
            2020,
            ["graph pruning", "graph", MARKUP],
        ),
        ("神经网络的剪枝", "دراسة عن الشبكات العصبية", 2020, ["神经网络", "الشبكات العصبية"]),
        ("A report", "Filler. " * 1000 + "On zebras.", 2020, ["zebras"]),
        *((f"Study {n}", "Trees.", 2021, ["trees"] + ["graphs"] * (n < 10)) for n in range(40)),
    ]
    docs = pd.DataFrame(rows, columns=["title", "abstract", "year", "keyphrases"]).rename_axis("id")
    docs.attrs["name"] = f"{MARKUP}.csv"
    path = kpgen.overview(docs, docs.reset_index(), method=MARKUP).save(tmp_path / "report.html")
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        seen = []
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(error))
        page.goto(path.as_uri())
        yield page
        assert seen == [path.as_uri()]


def test_markup_stays_text_and_the_page_fits_a_phone(page):
    assert page.title() == page.text_content("h1") == f"Keyphrases of {MARKUP}.csv"
    assert page.text_content("h3") == f"Graphs {MARKUP}"
    assert page.text_content(".absent button") == MARKUP
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert page.locator("article").first.locator(".abstract mark").all_text_contents() == [
        "graph",
        " pruning",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_keyboard_filters_by_phrase_and_searches(page):
    page.locator("#phrases button", has_text="graphs").press("Enter")
    assert (
        page.text_content("#status") == "11 of 43 records tagged graphs"
    )  # the first record and ten studies
    page.keyboard.press("Escape")
    assert page.locator("article").count() == 25
    page.press("#more", "Enter")
    assert page.locator("article").count() == 43

    page.keyboard.press("/")
    for query, count in {
        'ETUDE "lock free"': 1,
        '"free lock"': 0,
        "剪枝": 1,
        "2021 graphs": 10,
        "(": 0,
    }.items():
        page.keyboard.press("Escape")
        page.keyboard.insert_text(query)
        assert page.locator("article").count() == count, query


def test_a_long_text_is_searched_whole_and_shown_on_request(page):
    page.fill("#search", '"on zebras"')
    assert page.locator("mark").count() == 0
    page.click(".whole")
    assert page.text_content("mark") == "zebras"


def test_a_small_year_is_grey_and_does_not_set_the_scale(page):
    small, large = page.locator("tr", has=page.locator("[data-phrase=graphs]")).locator("g").all()
    assert (small.get_attribute("class"), large.get_attribute("class")) == ("small", None)
    assert small.text_content().strip() == "2020: 1 of 3 records (33.3%)"
    assert large.locator("rect").last.get_attribute("height") == "100"  # 10 of 40 is less, yet fills it
