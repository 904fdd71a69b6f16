"""The report in a real browser."""

import csv
import re
import shutil
from itertools import combinations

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


TEXTS = [
    (f"Graphs {MARKUP}", "Étude of 😀 lock-free graph pruning.", ["graph pruning", "graph", MARKUP]),
    ("神经网络的剪枝", "基于GPU的 دراسة عن الشبكات العصبية", ["神经网络", "الشبكات العصبية"]),
    ("A report", "Filler. " * 1000 + "On zebras.", ["zebras"]),
    ("AI on multicore GPUs", "Parkinson’s in Łódź, Tromsø and Gießen. C++ in healthcare.", []),
    ("Aims of compilers", "A multi-core <italic>E. coli</italic> model of CO<sub>2</sub> in health care", []),
    ('=HYPERLINK("x")', "-2+3, said\nthey", ["@once"]),
    ("Ein Titel", "Ganz auf Deutsch.", []),
]
BIRDS = [
    "owls",
    "nests",
    "eggs",
    "WWW mammograms",
    "flight",
    "a very long phrase on the migration of swallows",
]
STARS = ["stars", "orbits", "comets", "<b>dust</b> & $x", "宇宙の膨張と暗黒物質"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """108 records: those above, 60 on birds over 40 years, then 40 on stars, and one on both."""
    birds, stars = ([list(pair) for pair in combinations(topic, 2)] * 4 for topic in (BIRDS, STARS))
    rows = [(*row, 2020) for row in TEXTS]
    rows += [(f"Birds {n}", "On owls.", own, 1970 + n % 40) for n, own in enumerate(birds)]
    rows += [(f"Sky {n}", "On stars.", own, 2021) for n, own in enumerate([*stars, ["owls", "stars"]])]
    docs = pd.DataFrame(rows, columns=["title", "abstract", "keyphrases", "year"])
    docs["id"] = docs.index
    docs.loc[3, ["doi", "authors"]] = "10.1016/s0140-6736(20)30183-5", "O'Brien, Zoë; Ng, A."
    docs.attrs.update(name=f"{MARKUP}.csv", unreadable={"6": "de"})
    return kpgen.overview(docs, docs, method=MARKUP).save(tmp_path_factory.mktemp("page") / "report.html")


@pytest.fixture
def page(browser, report):
    """The report must load nothing and log no error, such as a breach of its policy."""
    with browser.new_page(viewport={"width": 1100, "height": 740}) as page:
        seen = set()
        page.on("request", lambda request: seen.add(request.url.partition("#")[0]))
        page.on("console", lambda message: seen.add(message.text))
        page.on("pageerror", lambda error: seen.add(error.message))
        page.goto(report.as_uri())
        yield page
        assert seen == {report.as_uri()}


def says(page, status):
    playwright.expect(page.locator("#status")).to_have_text(status)


def test_markup_stays_text_and_a_record_says_why_it_has_no_phrases(page):
    assert page.title() == page.text_content("h1") == f"Keyphrases of {MARKUP}.csv"
    assert page.text_content("h3") == f"Graphs {MARKUP}"
    assert page.text_content(".absent button") == MARKUP
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)
    assert page.locator("#record-0 .abstract mark").all_text_contents() == ["graph", " pruning"]
    assert page.text_content("#record-4 .abstract").startswith("A multi-core E. coli model of CO₂")
    assert page.text_content("#record-6 .tags") == "No phrases. The method cannot read this text (German)."


@pytest.mark.parametrize("width", [320, 1100])
def test_the_page_fits_the_screen_and_no_label_covers_another(page, width):
    page.set_viewport_size({"width": width, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    boxes = [
        [text.bounding_box() for text in node.locator("text").all()]
        for node in page.locator(".map:visible g").all()
    ]
    assert len(boxes) == 11
    for a, b in ((a, b) for one, other in combinations(boxes, 2) for a in one for b in other):
        sides = ("x", "width"), ("y", "height")
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in sides)


def test_search_finds_whole_words_however_they_are_spelt(page):
    found = {
        'ETUDE "lock free"': [0],
        '"free lock"': [],
        "剪枝": [1],
        "AI": [3],
        "ai*": [3, 4],
        "mpi": [],
        "gpu": [1, 3],
        "compiler,": [4],
        "multicore": [3, 4],
        "multi-core": [3, 4],
        "healthcare": [3, 4],
        '"health care"': [3, 4],
        "parkinson's lodz tromso giessen": [3],
        "c++": [3],
        "o’brien zoe": [3],
        "https://doi.org/10.1016/S0140-6736%2820%2930183-5": [3],
        '"E. coli model of CO2"': [4],
        "italic": [],
        "2020 graphs": [0],
        "a(b[ \\": [],
    }
    for query, records in found.items():
        page.fill("#search", query)
        listed = page.eval_on_selector_all("article", "nodes => nodes.map(node => node.id)")
        assert listed == [f"record-{at}" for at in records], query
    page.fill("#search", "Etud")
    page.click("#widen")
    says(page, "1 of 108 records containing Etud*")
    underlined = (
        "[...CSS.highlights.get('found')].map(r => r.startContainer.data.slice(r.startOffset, r.endOffset))"
    )
    assert page.evaluate(underlined) == ["Étude"]


def test_a_long_text_is_searched_whole_and_shown_on_request(page):
    page.fill("#search", '"on zebras"')
    assert page.locator("#list mark").count() == 0
    page.click(".whole")
    assert page.text_content("#list mark") == "zebras"


def test_a_view_can_be_bookmarked_reloaded_and_left_with_back(page):
    page.locator(".map:visible g", has_text="dust").click()
    tagged = "16 of 108 records tagged <b>dust</b> & $x"
    says(page, tagged)
    playwright.expect(page.locator("#status")).to_be_in_viewport()
    page.locator("#search").press_sequentially("comets")
    bookmark, narrowed = page.url, f"4{tagged[2:]} containing comets"
    page.reload()
    says(page, narrowed)
    page.go_back()  # one step for the whole word
    says(page, tagged)
    page.go_back()
    says(page, "108 records")
    playwright.expect(page.locator(".map:visible")).to_be_in_viewport()
    page.goto(bookmark)
    says(page, narrowed)
    assert page.input_value("#search") == "comets"
    page.goto(re.sub("#.*", "#cluster=99&q=%", bookmark))
    says(page, "0 of 108 records containing %")


def test_the_keyboard_reaches_the_map_the_clusters_and_the_search(page):
    page.focus("nav a >> nth=0")
    for key in ("Enter", "Tab", "ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    says(page, "21 of 108 records tagged owls")
    for key in ("Escape", "Tab", "Tab", "Space"):  # back on the map, and past it to the second cluster
        page.keyboard.press(key)
    says(page, "41 of 108 records with a phrase of cluster 2")
    page.keyboard.press("/")
    page.keyboard.type("owl")
    says(page, "1 of 108 records with a phrase of cluster 2 containing owl")


def test_clearing_a_filter_returns_to_the_readers_place(page):
    page.click("#more")
    phrase = page.locator("#record-70 button").first
    phrase.scroll_into_view_if_needed()
    before = phrase.bounding_box()["y"]
    phrase.click()
    page.fill("#search", "orbits")
    page.click("#clear")
    assert phrase.bounding_box()["y"] == pytest.approx(before, abs=2)
    playwright.expect(phrase).to_be_focused()


def test_the_download_has_every_match_and_no_formula(page):
    page.fill("#search", "2020")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "records-2020.csv"
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == list("0123456")
    assert rows[2]["abstract"].endswith("On zebras.")
    cells = [rows[5][name] for name in ("title", "abstract", "keyphrases")]
    assert cells == ['\'=HYPERLINK("x")', "'-2+3, said\nthey", "'@once"]


def test_a_terms_uri_is_shown_and_downloaded_and_only_a_web_address_is_a_link(browser, tmp_path):
    uris = ["http://example.org/owls", "javascript:alert(1)"]
    table = pd.DataFrame({"id": "0", "phrase": ["owls", "nests"], "uri": uris})
    with browser.new_page() as page:
        page.goto(kpgen.overview(["Owls build nests."], table).save(tmp_path / "report.html").as_uri())
        assert page.locator(".uri").all_inner_texts() == uris
        assert page.locator(".uri a").all_inner_texts() == uris[:1]
        assert page.get_attribute("article [data-phrase=owls]", "title") == uris[0]
        with page.expect_download() as download:
            page.click("#download")
        assert pd.read_csv(download.value.path())["keyphrase_uris"].item() == "; ".join(uris)


def test_printing_takes_every_match_and_leaves_the_screen_as_it_was(page):
    page.evaluate("addEventListener('beforeprint', () => { window.printed = $('list').childElementCount })")
    assert page.pdf().startswith(b"%PDF")
    assert (page.evaluate("printed"), page.locator("article").count()) == (108, 25)


def test_trends_are_numbers_on_the_page_and_name_the_empty_years(page):
    assert "stars" in page.inner_text("#changes .rose")
    assert "owls" in page.inner_text("#changes .fell")
    cells = page.locator("#phrases tr", has=page.locator("[data-phrase=stars]")).locator(".share")
    assert cells.all_inner_texts() == ["0.0", "31.5"]  # 17 of the later 54 records
    page.check("#intervals")
    assert cells.last.inner_text().split() == ["31.5", "20.7–44.7"]
    assert "No record is from 2010–2019." in page.inner_text("#phrases")
