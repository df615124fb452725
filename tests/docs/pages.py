"""The manual's pages, parsed as Markdown."""

import pytest
from caches import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())
