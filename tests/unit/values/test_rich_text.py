import pytest

from catalog_sync.rules.values.rich_text import is_blank, lost_in_plain, to_plain

IMAGE, ADDRESS, STRUCK, MEDIA = "an image", "the address of a link", "struck-out text", "embedded media"
LINE = 'style="text-decoration: line-through"'


def short(value):
    return ascii(value)[:50]


@pytest.mark.parametrize(
    ("stored", "plain"),
    [
        ("<s>No PII</s>", ""),
        ("Has <STRIKE>no </STRIKE>PII", "Has PII"),
        ("Has <del>no</del> <ins>some</ins> PII", "Has some PII"),
        ("Has<s> no </s>PII", "Has PII"),
        (f"<span {LINE}>a<span>b</span>c</span>d", "d"),
        ("<b style='color:red;TEXT-DECORATION-LINE\n:\tunderline  Line-Through !important'>a</b>b", "b"),
        ("<font style=text-decoration:/**/line-through>a</font>b", "b"),
        ('<i style="text-decoration:line-through!important;text-decoration:none">a</i>b', "b"),
        ('<span class="x ql-strike">a</span><span class="Theme__textStrikethrough">b</span>c', "c"),
        ("<style><!-- .c1, td.c2 {text-decoration:line-through} --></style><p class=c1>a<p class=c2>b", "b"),
        ("<s>a<s>b</s>c</s>d", "d"),
        (f'<p {LINE}>a<span style="text-decoration:none">b</span></p>c', "c"),
        ("a<s>b", "a"),
        ("<p>a<s>b</p><p>c</p>", "a"),
        ("<p>a<del>b</p><p>c</p>", "a\n\nc"),
        ("<b><s>a</b>b</s>c", "c"),
        (f"<p {LINE}>a<p>b", "b"),
        (f"<ul><li {LINE}>a<ul><li>b</ul><li>c</ul>", "- c"),
        ("<ol><li>a</li><li><s>b</s></li><li>c</li></ol>", "1. a\n3. c"),
        ("<del><ul><li>a</li><li>b</li></ul></del>c", "c"),
        ('<s><a href="https://example.com">a</a></s>b', "b"),
        ('<a href="https://example.com"><s>a</s></a>b', "b"),
        ('<a href="https://example.com"><s>a</s>b</a>', "b (https://example.com)"),
        ("<table><tr><td>a<s>b<td>c</table>d", "a | c\n\nd"),
        (f"<table><tr><td>a<td>b<tr {LINE}><td>c<td>d<tr><td>e<td>f</table>", "a | b\ne | f"),
        ("<table><tr><td><s>a</s></td><td><s>b</s></td></tr></table>", ""),
    ],
    ids=short,
)
def test_struck_out_text_is_left_out(stored, plain):
    assert to_plain(stored) == plain
    assert lost_in_plain(stored) == [STRUCK]
    assert not is_blank(stored)


@pytest.mark.parametrize(
    "stored",
    [
        "</s>a b",
        "<s></s>a<s> </s>b",
        f"<br {LINE}>a b",
        '<u style="text-decoration:underline" class="strike-price no-line-through airstrike">a b</u>',
        '<u style="text-decoration:line-through;text-decoration:none">a b</u>',
        '<u style="font-family:line-through">a b</u><!-- <s><img> -->',
        '<h1 id="top" data-block-id="7"><em>a</em> <span class="mention">b</span></h1>',
        '<a name="top">a</a> <a href="b" title="b">b</a>',
        "a b",
    ],
    ids=short,
)
def test_emphasis_and_layout_are_not_content(stored):
    assert to_plain(stored) == "a b"
    assert lost_in_plain(stored) == []


@pytest.mark.parametrize(
    ("stored", "lost"),
    [
        ('<a href="https://example.com">a</a> <a href="http://example.com">http://example.com</a>', []),
        ("An &lt;img&gt; where x < 3", []),
        ('<IMG src="a.png"><img src="b.png">', [IMAGE]),
        ("<svg><circle/></svg>", [IMAGE]),
        ('<a href="/asset/1">Churn</a>', [ADDRESS]),
        ('<a href="mailto:ana@example.com">Ana</a>', [ADDRESS]),
        ('<a href="https://example.com">never closed', [ADDRESS]),
        ('<iframe src="https://example.com"></iframe>', [MEDIA]),
        ('<span class="mention" data-id="7">@Ana</span>', ["the target of a mention"]),
        ('<span data-asset-id="7">Churn</span>', ["the target of a mention"]),
        ('<abbr title="Annual recurring revenue">ARR</abbr>', ["a tooltip"]),
        ('<input type="checkbox" checked>', ["a checkbox or other form field"]),
        ('<video></video><s>a</s><a href="/b">b</a><img>', [IMAGE, ADDRESS, STRUCK, MEDIA]),
    ],
    ids=short,
)
def test_content_that_the_plain_copy_lacks_is_named(stored, lost):
    assert lost_in_plain(stored) == lost
    assert not is_blank(stored)


@pytest.mark.parametrize("stored", ["", " ", "<p><br></p><p>&nbsp;</p>", "<s> </s>", "<!-- <img> -->"])
def test_markup_without_text_or_other_content_is_blank(stored):
    assert is_blank(stored)


@pytest.mark.parametrize("stored", ["a <b and c", 'a <b c="d>e', "a <!-- b", "a </b", "a <? b", "a <"])
def test_markup_that_is_never_closed_is_text(stored):
    assert to_plain("<p>" + stored) == stored


def test_an_exponent_is_not_run_into_its_number():
    assert to_plain("10<sup>6</sup> rows, 10<sup>-3</sup> s, the 1<sup>st</sup>") == "10^6 rows, 10^-3 s, the 1st"
