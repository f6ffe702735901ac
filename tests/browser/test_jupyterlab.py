"""A student and an instructor in a real JupyterLab. SCREENSHOTS names a folder for pictures."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from browsing import browser, visit, words_of  # noqa: F401
from courses import coursekit, edit, scores, solved, submit
from playwright.sync_api import expect

from coursekit.instructor.keys import AnswerKey

SCRIPTS = Path(sys.executable).parent
PATIENCE_MS = 60_000
WINDOW = {"viewport": {"width": 1200, "height": 1000}}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "apputils-extension/themes": {"adaptive-theme": True},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def lab(built_mini_course, tmp_path_factory):
    """The course folder, and a function from a path on its server to a URL."""
    home = tmp_path_factory.mktemp("lab")
    course = shutil.copytree(built_mini_course, home / "course")
    for plugin, values in SETTINGS.items():
        path = home / f"settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    environment = {
        **os.environ,
        **{f"JUPYTER_{part}_DIR": str(home / part) for part in ("CONFIG", "DATA", "RUNTIME")},
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    server = subprocess.Popen([SCRIPTS / "jupyter-lab", *options], cwd=course, env=environment)
    try:
        while not list(home.glob("RUNTIME/jpserver-*.html")):
            assert server.poll() is None
            time.sleep(0.1)
        info = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_bytes())
        yield course, lambda path: f"{info['url']}{path}?token={info['token']}"
    finally:
        server.terminate()
        server.wait()


def keep_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def open_notebook(visit, url, path, theme="light"):  # noqa: F811
    page = visit(url(f"doc/workspaces/{Path(path).stem}/tree/{path}"), theme, **WINDOW)
    page.set_default_timeout(PATIENCE_MS)
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible()
    return page


def code_cell(page, text):
    return page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=text)).first


def type_into(page, text, source):
    code_cell(page, text).locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(source)


def run_all(page):
    """JupyterLab drops the command while it is still starting, so give it until a cell reacts."""
    prompt = page.locator(".jp-CodeCell .jp-InputPrompt").first
    before = prompt.inner_text()
    for _ in range(10):
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        with suppress(AssertionError):
            expect(prompt).not_to_have_text(before, timeout=3000)
            return
    pytest.fail("Run All Cells ran nothing.")


def test_a_student_sees_their_numbers_and_a_tree_and_validates(lab, visit):  # noqa: F811
    course, url = lab
    edit(course / "coursekit.toml", "variants = 8", "variants = 3")
    coursekit("build", "hw11", cwd=course)
    page = open_notebook(visit, url, "release/hw11/hw11.ipynb")
    run_all(page)
    expect(page.get_by_text("Your student id is missing")).to_be_visible()
    keep_picture(page, "no-id")

    key = AnswerKey(course, "hw11")
    question = next(iter(key.issued.questions))
    first, second, *_ = key.problem(question, key.variant(question, "ab123")).parts
    typed = first.as_typed(first.key)
    type_into(page, "student_id =", 'student_id = "AB123"')
    type_into(page, f"{first.name} = ...", f"{first.name} = {typed!r}\n{second.name} = True")
    run_all(page)
    expect(page.get_by_text("These are the numbers for")).to_contain_text("ab123")
    verdicts = code_cell(page, f'ck.check("{question}")')
    expect(verdicts).to_contain_text("Recorded, not yet marked")
    expect(verdicts).to_contain_text("Not a usable answer")
    expect(page.locator(".jp-OutputArea mjx-container").first).to_be_visible()
    verdicts.scroll_into_view_if_needed()
    keep_picture(page, "homework")

    tree = page.locator(".jp-OutputArea img[alt*='tree' i]").first
    tree.scroll_into_view_if_needed()
    assert tree.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    keep_picture(page, "tree")

    page.locator(".validate-button").click()
    expect(page.locator(".jp-Dialog")).to_contain_text("Not a usable answer")
    expect(page.locator(".jp-Dialog")).not_to_contain_text("Traceback")
    keep_picture(page, "validate")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_student_practises_with_a_hint_and_a_named_mistake(lab, visit, theme):  # noqa: F811
    course, url = lab
    sources = [
        'import coursekit as ck\n\np = ck.practice("bh-count", seed=1)',
        "p.hint()",
        "p.check(k_hat=len(ck.bonferroni(p.pvalues, p.alpha)))",
        "p.check(k_hat=ck.k_hat(p.pvalues, p.alpha))",
        'p = ck.practice("tree-predict", seed=1)\np.solution()',
    ]
    notebook = json.loads((course / "release/mini/mini.ipynb").read_bytes())
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook["cells"] = [{**blank, "id": f"c{i}", "source": s} for i, s in enumerate(sources)]
    (course / f"practice-{theme}.ipynb").write_text(json.dumps(notebook))
    page = open_notebook(visit, url, f"practice-{theme}.ipynb", theme)
    expect(page.locator("body")).to_have_attribute(
        "data-jp-theme-light", str(theme == "light").lower()
    )
    run_all(page)
    expect(code_cell(page, "p.hint()")).to_contain_text("Hint.")
    expect(code_cell(page, "ck.bonferroni")).to_contain_text("✗ Not right")
    expect(code_cell(page, "ck.bonferroni").locator(".jp-OutputArea")).to_contain_text("Bonferroni")
    expect(code_cell(page, "ck.k_hat")).to_contain_text("✓ Correct")
    expect(code_cell(page, "p.solution()")).to_contain_text("Answer:")
    keep_picture(page, f"solution-{theme}")
    code_cell(page, "bh-count").locator(".cm-content").scroll_into_view_if_needed()
    keep_picture(page, f"practice-{theme}")


def test_a_lessons_slider_redraws_its_picture(lab, visit):  # noqa: F811
    page = open_notebook(visit, lab[1], "notebooks/lessons/04_multiple_testing.ipynb")
    run_all(page)
    picture = page.locator(".widget-html-content img").first
    before = picture.get_attribute("alt")
    page.locator(".noUi-handle").first.press("ArrowRight")
    expect(picture).not_to_have_attribute("alt", before)
    picture.scroll_into_view_if_needed()
    keep_picture(page, "slider")


def test_a_mark_from_formgrader_reaches_feedback_and_export(lab, visit):  # noqa: F811
    course, url = lab
    submit(course, "s1", solved(course, "s1", essay="It is judged on its own training data."))
    coursekit("grade", "mini", cwd=course)
    submit(course, "s2", b"\xef\xbb\xbf" + json.dumps(solved(course, "s2")).encode())

    page = visit(url("lab"), **WINDOW)  # This logs in.
    page.goto(url("formgrader/manage_submissions/mini").partition("?")[0])
    page.set_default_timeout(PATIENCE_MS)
    expect(page.locator("tr", has_text="s1")).to_contain_text("needs manual grading")
    page.locator("tr", has_text="s2").locator("td.autograde a").click()
    expect(page.locator("#success-modal")).to_contain_text("Successfully autograded")
    assert scores(course, "s2")["line"] == 3

    listed = page.request.get(url("formgrader/api/submitted_notebooks/mini/mini")).json()
    (submission,) = [each["id"] for each in listed if each["student"] == "s1"]
    page.goto(url(f"formgrader/submissions/{submission}/"))
    expect(page.get_by_text("It is judged on its own training data.")).to_be_visible()
    page.wait_for_load_state("networkidle")
    for field, text, api in (("", "1.5", "grade"), ("-comment", "Say why.", "comment")):
        page.locator(f"#essay-why{field}").fill(text)
        with page.expect_response(lambda reply, api=api: f"/api/{api}/" in reply.url):
            page.locator(f"#essay-why{field}").blur()
    keep_picture(page, "formgrader")

    coursekit("export", "mini", "--out", "grades.csv", cwd=course)
    (row,) = [line for line in (course / "grades.csv").read_text().splitlines() if "s1" in line]
    assert "10.5" in row
    coursekit("feedback", "mini", cwd=course)
    feedback = words_of(next(course.glob("returns/mini/**/s1*.html")))
    assert "10.5" in feedback
    assert "Say why." in feedback
