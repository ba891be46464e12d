from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog_sync.rules.model.collibra import AttributeKind
from catalog_sync.rules.model.google import Field
from catalog_sync.rules.values.conversions import Unfit, comparable, cut, nearest_rating, to_collibra, to_google
from catalog_sync.rules.values.rich_text import to_plain, to_rich

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
STRING, RICH, INT, DOUBLE, BOOL, MOMENT = map(Field, ["string", "richText", "int", "double", "bool", "datetime"])
TIER = Field("enum", enum_values=("gold", "Silver", "SILVER"))
INTS = Field("array", item=INT)


@pytest.mark.parametrize(
    ("values", "field", "expected"),
    [
        ([3.0], STRING, "3"),
        ([0.25, True, date(2026, 3, 1)], STRING, "0.25;true;2026-03-01"),
        (["ARRAY<STRUCT<id INT64>> & x < 3"], STRING, "ARRAY<STRUCT<id INT64>> & x < 3"),
        (["half \ud83d"], STRING, "half \ufffd"),
        ([" ", ""], STRING, None),
        (["x" * 120_000], STRING, "x" * 120_000),
        (["a <b> & c\nd"], RICH, "a &lt;b&gt; &amp; c<br>d"),
        ([0.0], INT, 0),
        ([" -12 "], INT, -12),
        (["1e3"], DOUBLE, 1000.0),
        (["FALSE"], BOOL, False),
        ([date(2026, 3, 1)], MOMENT, "2026-03-01T00:00:00Z"),
        (["2026-03-01T01:00+02:00"], MOMENT, "2026-02-28T23:00:00Z"),
        (["GOLD"], TIER, "gold"),
        (["SILVER"], TIER, "SILVER"),
        ([2.0, " ", "1"], INTS, [2, 1]),
        ([""], INTS, None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_value_takes_its_fields_type(values, field, expected):
    assert repr(to_google(values, field)) == repr(expected)


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ([3.5], INT),
        ([2.0**53], INT),
        ([1.0, 2.0], INT),
        ([True], INT),
        (["1_000"], INT),
        (["nan"], DOUBLE),
        (["1e999"], DOUBLE),
        (["yes"], BOOL),
        (["01/03/2026"], MOMENT),
        (["2026-02-30"], MOMENT),
        (["silver"], TIER),
        (["bronze"], TIER),
        ([1.0, "x"], INTS),
        (["é" * 60_001], STRING),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_value_that_would_have_to_be_guessed_at_does_not_fit(values, field):
    with pytest.raises(Unfit):
        to_google(values, field)


def test_a_rating_goes_to_the_nearest_fifth_and_halves_go_up():
    assert [nearest_rating(n / 10) for n in range(11)] == [0, 0.2, 0.2, 0.4, 0.4, 0.6, 0.6, 0.8, 0.8, 1, 1]
    assert [nearest_rating(each) for each in (0.099, 0.699, 0.899)] == [0, 0.6, 0.8]


@pytest.mark.parametrize(
    ("stored", "plain"),
    [
        ("Net amount, in EUR.", "Net amount, in EUR."),
        ("<p>One row per <strong>order</strong>.</p><p>Loaded nightly.</p>", "One row per order.\n\nLoaded nightly."),
        ("Main ledger<div><br></div><div>Kept 7 years</div>", "Main ledger\n\nKept 7 years"),
        ("<p>R&amp;D&nbsp;cost &lt; 5&#37; &#x20AC;</p>", "R&D cost < 5% €"),
        ("<p>States:</p><ul><li>open</li><li><p>closed</p></li></ul>", "States:\n\n- open\n- closed"),
        ("<ol><li>Load<ul><li>raw</li></ul></li><li>Check</li></ol>", "1. Load\n  - raw\n2. Check"),
        ('See <a href="https://example.com/p">the policy</a>.', "See the policy (https://example.com/p)."),
        ('<p>Ask <span class="mention">@Ana Roy</span> about <a href="/a/1">Churn</a></p>', "Ask @Ana Roy about Churn"),
        (
            '<p></p>\n<table><colgroup><col width="90" /></colgroup><tbody><tr><!--StartFragment--><td>A</td>'
            "<td>active</td></tr>\n<tr><td>C</td><td>closed</td></tr></tbody></table>",
            "A | active\nC | closed",
        ),
        ("<p><br></p><p>&nbsp;</p>", ""),
        (
            '<style>p{color:red}</style><h2>Key</h2><p>cus<b>tomer</b>_id<br>never null<img src="data:,AA"></p>',
            "Key\n\ncustomer_id\nnever null",
        ),
        ("<title>Pasted</title><p>a_b * 2 # c</p><script>run()</script>", "a_b * 2 # c"),
        ("https://example.com/?a=1&region=eu", "https://example.com/?a=1&region=eu"),
        ("<p>/report?a=1&copy=2</p>", "/report?a=1&copy=2"),
        ("<div>" * 2000 + "Deep &amp; wide", "Deep & wide"),
        ('<ol start="²"><li>One</li></ol>', "1. One"),
        ('<ol start="7"><li>a<br>b</li><li><p>c</p><p>d</p></li></ol>', "7. a\n  b\n8. c\n  d"),
        ("<div>a</div>\n<div>b</div>", "a\nb"),
        ("<pre>if x:\n    y\n\nz</pre>", "if x:\n    y\n\nz"),
        ("<table><tr><td><p>a</p><p>b</p></td>\n<td></td><td>c<br>d</td></tr></table>", "a b | | c d"),
        ("<![if !supportLists]><b>1.</b><![endif]> Pasted<![odd]>", "1. Pasted"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_rich_text_becomes_readable_plain_text(stored, plain):
    assert to_plain(stored) == plain


def test_rich_text_stays_html_in_a_rich_text_field_unless_it_shows_nothing():
    assert to_google(["<p>A <b>b</b></p>"], RICH, rich=True) == "<p>A <b>b</b></p>"
    assert to_google(['<img src="a.png">'], RICH, rich=True) == '<img src="a.png">'
    assert to_google(["<p>&nbsp;</p>"], RICH, rich=True) is None


TAGS = ["p", "ol", "ul", "li", "table", "tr", "td", "a href=http://a", "h1", "pre", "br", "dd", "td colspan=x"]
markup = st.lists(st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")]) | st.text(max_size=3))
anything = st.text() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.dates()
fields = st.sampled_from([STRING, RICH, INT, DOUBLE, BOOL, MOMENT, TIER, INTS])


@seeded
@given(markup)
def test_no_markup_hides_the_words_before_it(parts):
    assert "Word" in to_plain("Word" + "".join(parts))


@seeded
@given(st.lists(anything, max_size=2), fields, st.booleans())
def test_what_we_write_matches_when_it_is_read_back(values, field, rich):
    try:
        value = to_google(values, field, rich=rich)
    except Unfit:
        return
    assert comparable(value, field) == value


@seeded
@given(st.lists(st.text("a<>&;#/bp\"'1é", min_size=1), min_size=1), st.sampled_from([" ", "\n"]))
def test_plain_text_survives_being_rich(words, gap):
    assert to_plain(to_rich(gap.join(words))) == gap.join(words)


@seeded
@given(
    st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.just(AttributeKind.NUMERIC))
    | st.tuples(st.dates(), st.just(AttributeKind.DATE))
    | st.tuples(st.booleans(), st.just(AttributeKind.BOOLEAN))
)
def test_a_typed_value_survives_a_string_field(typed):
    value, kind = typed
    assert to_collibra(to_google([value], STRING), STRING, kind, several=False) == [value]


@seeded
@given(st.text("aé😀", max_size=12), st.integers(1, 12))
def test_a_cut_text_fits_and_splits_no_character(text, limit):
    fitted = cut(text, limit)
    assert len(fitted.encode("utf-16-le")) <= 2 * limit
    if len(text.encode("utf-16-le")) <= 2 * limit:
        assert fitted == text
    else:
        assert fitted.endswith("…")
        assert text.startswith(fitted[:-1])
