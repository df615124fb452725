import re
from collections import Counter
from urllib.parse import unquote, urlsplit

from pages import each_page, parse


def anchors(page):
    """The ids that GitHub gives to the page's headings."""
    tokens = parse(page)
    seen = Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def broken_links(page):
    inline = (child for token in parse(page) for child in token.children or ())
    links = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    for link in filter(None, links):
        url = urlsplit(unquote(link))
        target = page.parent / url.path if url.path else page
        if not url.scheme and (
            not target.exists() or (url.fragment and url.fragment not in anchors(target))
        ):
            yield link


@each_page
def test_relative_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "a.md").write_text(
        "# `to_fnuz`, or not\n\n[good](#to_fnuz-or-not) [bad](a.md#gone)\n\n"
        "| table |\n|---|\n| ![picture](gone.svg) |\n"
    )
    assert list(broken_links(tmp_path / "a.md")) == ["a.md#gone", "gone.svg"]
