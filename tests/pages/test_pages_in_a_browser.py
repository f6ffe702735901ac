import re
import shutil
import subprocess

import pytest
from courses import coursekit

from coursekit.instructor.pages.rendering import prose


def feedback_of(published, student):
    return published[0] / "returns" / "mini" / "pages" / f"{student}.html"


def assert_self_contained(page):
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]
    assert page.complaints == [] and page.locator("script").count() == 0
    assert page.eval_on_selector_all("img", "all => all.every(i => i.alt && i.naturalWidth)")


def test_what_a_student_wrote_stays_text(published, visit, markup):
    page = visit(feedback_of(published, "markup"))
    assert_self_contained(page)
    # As two answers, in a verdict, twice in their code, in their error, essay and its comment.
    assert page.inner_text("main").count(markup) == 8
    assert page.locator("img").count() == 1


def test_the_policy_would_stop_a_script_or_a_fetch_all_the_same(published, visit, tmp_path):
    text = feedback_of(published, "right").read_text(encoding="utf-8")
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9"/>')
    added = "<script>document.title = 'ran'</script><img id=dot src=dot.svg></main>"
    (tmp_path / "page.html").write_text(text.replace("</main>", added), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    assert page.title() != "ran" and page.evaluate("dot.naturalWidth") == 0


def test_maths_is_drawn_offline_with_the_font_in_the_page(published, visit, tmp_path):
    text = feedback_of(published, "right").read_text(encoding="utf-8")
    latex = r"$\begin{pmatrix}1 \\ 2 \\ 3 \\ 4\end{pmatrix} \bar x \hat\rho$"
    added = f"<div id=sample>{prose(latex)}</div></main>"
    (tmp_path / "page.html").write_text(text.replace("</main>", added), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    assert_self_contained(page)
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]

    def box(selector):
        return page.locator(f"#sample {selector}").first.bounding_box()

    assert box("mo")["height"] >= 0.9 * box("mtable")["height"] > 50
    assert box("mover > mo")["width"] > 2 and box("mover > mo")["y"] < box("mover > mi")["y"]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_pages_follow_the_theme_and_fit_a_phone(published, visit, theme):
    for path in (feedback_of(published, "slips"), published[0] / "reports" / "mini.html"):
        page = visit(path, theme, viewport={"width": 390, "height": 800})
        assert_self_contained(page)
        style = "getComputedStyle(document.body)"
        colours = page.evaluate(f"[{style}.color, {style}.backgroundColor]")
        ink, paper = (int(re.search(r"\d+", colour)[0]) for colour in colours)
        assert (paper - ink if theme == "light" else ink - paper) > 180
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.get_by_role("img", name="Histogram of scores").count() == 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext reads the printed pages")
def test_each_printed_paper_starts_on_a_new_sheet(course, visit, tmp_path):
    coursekit("exam", "--ask", "line", "--versions", 3, "--name", "short", cwd=course)
    coursekit("exam", "--ask", "line,values,essay", "--versions", 2, cwd=course)
    for name, versions, paper_size in (("short", 3, "A4"), ("exam", 2, "Letter")):
        page = visit(course / "exams" / name / "papers.html", "dark")
        assert_self_contained(page)
        page.pdf(path=tmp_path / "papers.pdf", format=paper_size)
        command = ["pdftotext", tmp_path / "papers.pdf", "-"]
        sides = subprocess.check_output(command, text=True).split("\f")[:-1]
        codes = [re.findall(r"Version (\w{4})", side)[-1] for side in sides]
        assert codes[::2] == codes[1::2] and len(set(codes)) == versions
        assert sum("Name:" in side for side in sides[::2]) == versions
