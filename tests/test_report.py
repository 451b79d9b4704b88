"""The HTML reports, in a real browser. All data is invented."""

import shutil

import pytest

import blindmark
from browser import Viewer, chromium
from project import Project, held

COMPOUND = {"status": "written", "value": "454 g", "quote": "Weight: 1 lb 12.2 oz", "url": "https://toys.example/r3"}
FIRST = {"r3/weight": COMPOUND, "r1/width": "1200 mm", "r2/weight": {"status": "not_found"}}
HOSTILE = '</script><script>document.title="x"</script><img src=x onerror="document.title=1"><!-- \u202e' + "W" * 300


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def viewer(browser, tmp_path):
    viewer = Viewer(browser, tmp_path)
    yield viewer
    viewer.page.close()
    assert viewer.faults == [], "no report may log to the console or make a request"


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    """Two whole rounds of 30 cases, a trial, and a round under another tolerance."""
    project = Project(tmp_path_factory.mktemp("rounds")).catalogue(15)
    second = project.replay({"r1/width": "1200 mm", "r4/width": "181 mm", "r5/width": "9 mm"}, name="second.toml")
    loose = project.spec('[types.mass]\ntolerance = { relative = "50%" }', "loose.toml", "spec.toml")
    return {
        "first": blindmark.run(project.replay(FIRST), label="first").run,
        "second": blindmark.run(second, label="second").run,
        "trial": blindmark.run(second, label="trial", limit=4).run,
        "loose": blindmark.run(loose, label="loose").run,
        "loose spec": loose,
    }


def test_the_two_metrics_stand_apart_with_counts_intervals_and_limits(viewer, rounds):
    viewer.open(blindmark.report(rounds["first"]))
    low, high = blindmark.score(rounds["first"]).metrics["precision"].interval
    assert "93.1% 27 of 29" in viewer.text(".card:nth-child(1)")
    assert f"{low:.1%} to {high:.1%}" in viewer.text(".card:nth-child(1)")
    assert "90.0% 27 of 30" in viewer.text(".card:nth-child(2)")
    assert "30 recorded" in viewer.text("#limits") and "2 contradictions are unread" in viewer.text("#limits")
    assert "3% or 5 g the spec's 93.1%" in viewer.text("#tolerance .current")
    assert blindmark.score(rounds["first"]).signature in viewer.text("footer")


def test_the_path_leaves_out_partial_rounds_and_marks_other_signatures(viewer, rounds):
    page = viewer.open(blindmark.report(rounds["second"]))
    assert page.locator(".plot circle").all_text_contents() == ["first", "loose", "second"]
    assert page.locator(".plot circle.differs").all_text_contents() == ["loose"]
    assert page.locator("#rounds .tag").all_inner_texts() == ["partial", "other rules"]


def test_the_keyboard_filters_searches_sorts_pages_and_opens_cases(viewer, rounds):
    page = viewer.open(blindmark.report(rounds["first"]))
    assert viewer.cases[:3] == ["r1/width", "r3/weight", "r2/weight"]
    viewer.press("#next")
    assert len(viewer.cases) == 5
    viewer.press("select[name=outcome]", "ArrowDown")
    assert viewer.text("#count") == "1 to 25 of 27 that match, among 30"
    viewer.press("#clear")
    viewer.press(".cases thead th:nth-child(3) button")
    assert viewer.cases[0] == "r0/width"
    page.keyboard.press("Enter")
    assert viewer.cases[0] == "r14/weight"
    viewer.press("#contradictions a[data-cause=decimal_slipped]")
    assert viewer.cases == ["r1/width"]
    viewer.press("#clear")
    page.focus("#search")
    page.keyboard.type("12.2 OZ")
    assert viewer.cases == ["r3/weight"]
    viewer.press("tr.case button")
    for fact in ("weight: 800 g", "Weight: 1 lb 12.2 oz", "776 g to 824 g", "compound dropped"):
        assert fact in viewer.text(".details")
    page.keyboard.press("Space")
    assert viewer.text(".details") == ""


def test_a_diff_shows_tests_and_moves_and_opens_on_both_answers(viewer, rounds):
    viewer.open(blindmark.report(blindmark.diff(rounds["first"], rounds["second"])))
    assert "90.0% → 93.3% Within noise +3.3 points, p = 1.000" in viewer.text(".card:nth-child(2)")
    assert "pipeline.file" in viewer.text("#settings")
    assert viewer.cases == ["r5/width", "r2/weight", "r3/weight", "r4/width"]
    viewer.press("#moves a[data-old=written_wrong]")
    assert viewer.cases == ["r3/weight"]
    viewer.press("tr.case button")
    assert "Old 454 g Weight: 1 lb 12.2 oz" in viewer.text(".details") and "New 800 g" in viewer.text(".details")


def test_a_diff_gives_the_rules_and_the_answers_their_shares(viewer, rounds):
    viewer.open(blindmark.report(blindmark.diff(rounds["loose"], rounds["second"])))
    assert "From the rules: −3.3 points. From the answers: +3.3 points" in viewer.text(".card:nth-child(2)")


def test_a_rescored_side_never_shows_the_band_that_it_ran_with(viewer, rounds):
    viewer.open(blindmark.report(blindmark.diff(rounds["first"], rounds["loose spec"])))
    viewer.press("tr.case button")
    assert "776 g" in viewer.text(".panel:nth-child(2)") and "776 g" not in viewer.text(".panel:nth-child(3)")
    viewer.open(blindmark.report(rounds["first"], spec=rounds["loose spec"]))
    assert "rescored" in viewer.text(".banner") and "96.6%" in viewer.text("#rounds .current")


def test_a_trial_and_an_unfinished_run_say_so_first(viewer, rounds, tmp_path):
    viewer.open(blindmark.report(rounds["trial"]))
    assert "(trial)" in viewer.text("h1") and "4 of the sample's 30 cases" in viewer.text(".banner")
    empty = shutil.copytree(rounds["first"], tmp_path / "empty")
    (empty / "answers.jsonl").write_text("")
    viewer.open(blindmark.report(empty))
    assert "(unfinished)" in viewer.text("h1") and "lacks 30 of 30 answers" in viewer.text(".banner")
    assert "n/a 0 of 0" in viewer.text(".card:nth-child(1)")
    viewer.open(blindmark.report(blindmark.diff(rounds["first"], empty)))
    assert "The new run is partial" in viewer.text(".banner")


def test_reviewed_figures_stand_beside_the_raw_ones(viewer, project):
    run = blindmark.run(project.catalogue().replay(FIRST)).run
    blindmark.rule(run, "r1/width", "key_wrong", corrected="1200 mm", reason="a digit was lost", author="test")
    viewer.open(blindmark.report(run))
    assert "77.8% 7 of 9" in viewer.text(".card .headline") and "88.9%, 8 of 9" in viewer.text(".card .aside")
    viewer.press("tr.case button")
    assert "key wrong, corrected to 1200 mm, by test" in viewer.text(".details")
    viewer.press("a[data-flag=unread]")
    assert viewer.cases == ["r3/weight"]


def test_hostile_text_stays_text_and_fits_a_phone(viewer, project):
    project.catalogue(2).jsonl("pages.jsonl", [{"url": "https://maker.example/r0", "title": "Item", "text": "Item"}])
    answer = {"status": "written", "url": "javascript:document.title=1", "cost": {HOSTILE: 1}}
    answer |= dict.fromkeys(("value", "quote", "reason"), HOSTILE)
    code = f"def research(task):\n task.web.search('Item')\n task.web.search({HOSTILE!r})\n return {answer!r}"
    run = blindmark.run(project.python(code, '[web]\ncorpus = "pages.jsonl"'), label="<i>one").run
    viewer.page.set_viewport_size({"width": 340, "height": 700})
    for subject in (run, blindmark.diff(blindmark.run(project.replay(name="right.toml")).run, run)):
        page = viewer.open(blindmark.report(subject))
        viewer.press("tr.case button")
        viewer.press("summary")
        assert "<i>one" in page.title()
        assert HOSTILE.replace("\u202e", "\\u202e") in viewer.text("blockquote")
        assert "withheld https://maker.example/r0 rule: page" in viewer.text("details")
        assert "javascript:document.title=1" in viewer.text(".source")
        assert page.locator("img, i, main script, a:not([href^='#'], [href^='https://'])").count() == 0
        assert not viewer.scrolls_sideways


def test_any_outcomes_and_metrics_report_with_repeats_and_confidence(viewer, project):
    project.catalogue(2)
    code = """
        def research(task):
            answer = {"status": "written", "value": "500 g", "confidence": task.repeat}
            return answer if task.repeat == 1 or task.case != "r0/weight" else {"status": "parked"}
    """
    rules = """
        repeats = 2
        [outcomes]
        written_right = false
        hit = { status = "written", agrees = true }
        parked = { status = "parked" }
        [metrics]
        precision = false
        coverage = false
    """
    named = 'aim = { count = ["hit"], of = ["hit", "written_wrong"] }\nreach = { count = ["hit"], of = "all" }'
    run = blindmark.run(project.python(code, rules + named)).run
    page = viewer.open(blindmark.report(run))
    assert viewer.text(".card h2") == "Aim Reach" and page.locator(".plot circle").count() == 1
    assert "precision" not in viewer.text("body").lower()
    assert page.locator("#confidence tbody tr").count() == 2
    viewer.press("a[data-flag=unstable]")
    assert sorted(viewer.cases) == ["r0/weight #1", "r0/weight #2"]
    for more, cards in (("", "Held back"), ("held_back = false", "")):
        viewer.open(blindmark.report(run, spec=project.python(code, rules + more, "other.toml")))
        assert viewer.text(".card h2") == cards and page.locator(".plot").count() == 0


def test_a_task_that_states_its_hidden_value_is_warned_of(project):
    project.catalogue({"r0": {"weight": held("r0/weight"), "summary": "It weighs 500 g."}})
    assert "give their hidden value away in 1 place" in blindmark.report(blindmark.run(project.replay()).run)


def test_no_report_names_a_folder_of_this_machine(tmp_path):
    project = Project(tmp_path / "my secret folder")
    project.path.mkdir()
    project.catalogue(1).jsonl("pages.jsonl", [{"url": "https://shop.example/home/tmp/r0", "text": "Item"}])
    code = "def research(task):\n task.web.search('Item')\n open(__file__ + '.gone')"
    broken, right = project.python(code, '[web]\ncorpus = "pages.jsonl"'), project.replay(name="right.toml")
    unrun = blindmark.report(blindmark.diff(right, broken))
    runs = [blindmark.run(spec).run for spec in (right, broken)]
    page = blindmark.report(runs[1])
    assert "…/spec_pipeline.py.gone" in page and "https://shop.example/home/tmp/r0" in page
    for html in (unrun, page, blindmark.report(blindmark.diff(*runs)), blindmark.report(blindmark.diff(right, broken))):
        assert not any(part in html for part in ("secret", "pytest-", tmp_path.name[:6]))


def test_a_run_reports_when_moved_and_beside_a_damaged_round(project, tmp_path):
    spec = project.catalogue().replay()
    damaged, run = (blindmark.run(spec).run for _ in range(2))
    (damaged / "answers.jsonl").write_text("not json\n")
    assert "A round is left out" in blindmark.report(run)
    moved = shutil.move(run, tmp_path / "far" / "away" / "run")
    assert project.cli("report", moved, "--json").json == {"report": str(moved / "report.html")}
    assert (moved / "report.html").read_text("utf-8").count('<circle class="stop') == 1
