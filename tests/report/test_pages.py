import shutil

import pytest
from playwright.sync_api import sync_playwright

import pairsift
from pairsift.report import charts
from tests.helpers import EXAMPLE, read_parts, toy_corpus, write_tsv

ATTACK = '<img src=x onerror="document.title=1"></td></svg><script>document.title=1</script>'


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser):
    def open_report(folder):
        page, requests = browser.new_context(offline=True).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        assert len(requests) == 1 and page.title().startswith("pairsift")
        assert page.locator("script, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        return page

    return open_report


def test_the_filters_page_shows_the_runs_numbers(open_report, tmp_path, small_shards, tiny_encoder):
    small_shards(12)
    summary = pairsift.filter(
        EXAMPLE, langs=("de", "en"), out=tmp_path, encoder=tiny_encoder, words=99
    )
    page, ranked = open_report(tmp_path), read_parts(tmp_path / "ranked")
    assert page.locator(".tiles b").all_inner_texts()[:3] == ["50", "39", str(summary.kept_words)]
    assert page.locator("tr", has_text="duplicate").first.inner_text().split() == [
        "duplicate",
        "3",
        "6.0%",
        "39",
    ]
    bars = page.locator("svg[aria-label='Pairs by final score'] title").all_text_contents()
    assert sum(int(it.split()[0]) for it in bars) == 39
    text = " ".join(ranked["target"].to_pylist()).lower()
    words = set("".join(it if it.isalnum() else " " for it in text).split())
    assert page.get_by_text(f"of about {len(words)} words").count() == 1
    assert page.locator(".links line").count() > 20


def test_corpus_text_stays_text_and_reads_in_its_direction(open_report, tmp_path):
    rows = [("مرحبا بكم في العالم 2024.", "Welcome to the world 2024."), (ATTACK, ATTACK)]
    rows.append((f"هذا نص عربي طويل جدا للاختبار {ATTACK}", f"A text {ATTACK}"))
    source = write_tsv(tmp_path / "<img src=x>.tsv", rows)
    pairsift.filter(source, langs=("ar", "en"), out=tmp_path / "run", preset="fast")
    page = open_report(tmp_path / "run")
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    assert page.get_by_text(ATTACK).count() == 4
    assert page.get_by_text(rows[0][0]).evaluate("it => getComputedStyle(it).direction") == "rtl"
    first, last = (
        page.locator(".links text", has_text=it).bounding_box()["x"] for it in ("مرحبا", "العالم")
    )
    assert first > last


def test_the_page_stays_small_with_long_text_and_many_corpora(tmp_path):
    rows = [(f"{a} " * 40 + "<&>" * 100, f"{b} " * 40) for a, b in toy_corpus(300)[0]]
    (tmp_path / "in").mkdir()
    for number in range(150):
        write_tsv(tmp_path / "in" / f"{number}.tsv", rows[2 * number : 2 * number + 2])
    pairsift.filter(
        tmp_path / "in", langs=("de", "en"), out=tmp_path / "run", preset="fast", lid="off"
    )
    assert (tmp_path / "run" / "report.html").stat().st_size < 1_000_000


def test_the_evaluations_page(open_report, tmp_path):
    references = [target for _, target in toy_corpus(60)[0]]
    outputs = {"good": references, "<img src=x>": [ATTACK] + [it[:20] for it in references[1:]]}
    systems = [write_tsv(tmp_path / name, zip(it)) for name, it in outputs.items()]
    human = write_tsv(
        tmp_path / "human", [("system", "score"), ("good", "2"), ("<img src=x>", "1")]
    )
    options = {
        "langs": ("de", "en"),
        "metrics": "chrf,ter",
        "human": human,
        "out": tmp_path / "out",
    }
    pairsift.evaluate(
        references=write_tsv(tmp_path / "ref", zip(references)), systems=systems, **options
    )
    page = open_report(tmp_path / "out")
    assert page.locator(".matrix").first.locator("td").all_inner_texts() == ["", "▲", "▼", ""]
    assert page.locator("figure circle").count() == 4
    assert page.locator("h3", has_text="Segment").first.inner_text() == "Segment 1"
    assert page.get_by_text(ATTACK).count() == 1


@pytest.mark.parametrize("values", [[], [0], [5, 5], [0, 10**9], [-0.31, -0.3], [1e-9, 2e-9]])
def test_an_axis_has_ticks_for_any_values(values):
    axis = charts.across(values)
    assert 2 <= len(axis.ticks) <= 7
    assert all(axis.start <= axis(it) <= axis.stop for it in [*values, *axis.ticks])
