"""Each link of the manual, and each mention of a page in the sources, leads somewhere."""

import re

import pytest
from examples import FENCE, PAGES, ROOT
from user import run


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    assert set(pages) <= {target for target, _ in links(readme)}


def test_the_pages_that_sources_name_exist():
    sources = ["bench/src", "cmake", "roplat", "roplat-ffi", "roplat_cpp", "roplat_py", "tests"]
    named = run("grep", "-rIohE", r"docs/[a-z0-9-]+\.md", *sources, cwd=ROOT).split()
    assert {ROOT / name for name in named} <= set(PAGES)
