import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.cavemem import run

MARKUP = '</script><img src=x onerror="document.title=1"><!-- &amp; %DATA%'
VISITOR = """<script>
const texts = () => [...document.querySelectorAll("pre")].map((pre) => pre.textContent);
const choose = (id, value) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
  return texts();
};
const seen = { first: texts(), images: document.images.length, title: document.title };
seen.filtered = choose("filter", "LEDGER rename");
choose("filter", "");
seen.replies = choose("kind", "turn_summary");
document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(seen) }));
</script>"""


@pytest.mark.live
def test_the_page_filters_and_shows_stored_text_as_text(session, project, tmp_path):
    session.turn("Rename the ledger", "Done.")
    session.other(MARKUP).turn(MARKUP, "Later.")
    session.other("far", cwd="/").turn("Rename another ledger", "Elsewhere.")
    page = Path(run(project, "report").out.strip())
    page.write_text(page.read_text() + VISITOR)
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "Install Chromium."
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run(
        [browser, *flags, page.as_uri()], capture_output=True, text=True, timeout=120
    )
    assert json.loads(html.unescape(re.search("<output>(.*)</output>", done.stdout)[1])) == {
        "first": [MARKUP, "Later."],
        "images": 0,
        "title": "Memory of project",
        "filtered": ["Rename the ledger"],
        "replies": ["Later.", "Done."],
    }
