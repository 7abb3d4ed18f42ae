"""Reads the manual's pages."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from docs.generate import ROOT


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    tokens = (token for block in blocks(page) for token in block.children or ())
    return [link for token in tokens if (link := token.attrs.get("href") or token.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    found = blocks(page)
    titles = (
        "".join(token.content for token in title.children)
        for opening, title in pairwise(found)
        if opening.type == "heading_open"
    )
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
