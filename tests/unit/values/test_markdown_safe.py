import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog_sync.rules.values.markdown_safe import as_html_block
from catalog_sync.rules.values.rich_text import to_rich


@pytest.mark.parametrize(
    ("given_html", "block"),
    [
        ("<p>a_b</p>", "<p>a_b</p>"),
        ("<b>a</b> _b_", "<div><b>a</b> &#95;b&#95;</div>"),
        ("<p>a</p>\r\n\r\n# b", "<p>a</p>&#10;&#10;# b"),
        ('<p><a\n\nhref="/_a*">`b`</a></p>', '<p><a  href="/_a*">&#96;b&#96;</a></p>'),
        ("<pre>a</pre>", "<div><pre>a</pre></div>"),
    ],
)
def test_only_text_is_respelled_and_the_whole_is_one_block(given_html, block):
    assert as_html_block(given_html) == block


@settings(max_examples=60, derandomize=True)
@given(st.text("ab_*`~\\[]()<>&#;! \n"))
def test_a_text_shows_as_it_was_typed_and_a_second_pass_changes_nothing(text):
    block = as_html_block(to_rich(text))
    inner = block.removeprefix("<div>").removesuffix("</div>")
    assert html.unescape(inner.replace("<br>", "\n")) == text
    assert not re.search(r"[\n*`~\\\[\]]", block)
    assert as_html_block(block) == block
