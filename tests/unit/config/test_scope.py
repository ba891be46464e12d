import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog_sync.rules.config.scope import Patterns, Scope, unmatched

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
patterns = st.lists(st.text("ab*?[].\\", min_size=1, max_size=3), min_size=1, max_size=3).map(">".join)
paths = st.lists(st.text("abA[].\\", min_size=1, max_size=2), min_size=1, max_size=5).map(">".join)


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("acme", "acme>sales>orders>id", True),
        ("acme", "acme2>sales", False),
        ("acme>sales>orders", "acme>sales", False),
        ("acme>sales>*", "acme>sales", False),
        ("acme>sales*", "acme>sales", True),
        ("acme>*s", "acme>mart>orders", False),
        ("acme?sales", "acme>sales", False),
        ("acme>t?", "acme>t1", True),
        ("acme>t?", "acme>t", False),
        ("acme>t?", "acme>t12", False),
        ("acme>d>caf?", "acme>d>café", True),
        ("acme>t[12]", "acme>t1", False),
        ("acme>t[12]", "acme>t[12]", True),
        ("acme>t.", "acme>t1", False),
        ("acme>Sales", "acme>sales", False),
        ("acme>d>t ", "acme>d>t", False),
        ("example.com:*", "example.com:acme>sales", True),
    ],
)
def test_a_pattern_covers_what_it_names_and_everything_beneath(pattern, path, covered):
    assert Patterns([pattern]).cover(path) is covered


def matches(pattern, name):
    if not pattern:
        return not name
    if pattern[0] == "*":
        return any(matches(pattern[1:], name[n:]) for n in range(len(name) + 1))
    return bool(name) and pattern[0] in ("?", name[0]) and matches(pattern[1:], name[1:])


def covers(pattern, path):
    wanted, names = pattern.split(">"), path.split(">")
    return len(wanted) <= len(names) and all(map(matches, wanted, names))


@seeded
@given(st.lists(patterns, max_size=4), st.lists(patterns, max_size=2), st.lists(paths, max_size=8))
def test_scope_agrees_with_a_naive_reading_of_the_rules(include, exclude, known):
    scope = Scope(include, exclude)
    for path in known:
        covering = [index for index, pattern in enumerate(include) if covers(pattern, path)]
        excluded = any(covers(pattern, path) for pattern in exclude)
        assert Patterns(include).first_index(path) == min(covering, default=None)
        assert (path in scope) == (not excluded and (bool(covering) or not include))
        assert path not in scope or path.startswith(tuple(scope.beginnings()))
    assert set(unmatched(include, known)) == {each for each in include if not any(covers(each, p) for p in known)}


@seeded
@given(st.text(), st.text())
def test_any_text_can_be_matched(pattern, path):
    Patterns([pattern]).cover(path)
    assert Patterns([pattern]).cover(pattern) or pattern.count(">") > 3


def test_a_thousand_patterns_and_many_stars_match_only_what_they_name():
    known = [f"acme>d{n % 50}>table_{n}" for n in range(5000)]
    many = [f"*>*>table_{n}x*" for n in range(1000)]

    scope = Scope([], many)
    assert all(path in scope for path in known[:500])
    assert unmatched(many, known) == many
    assert not Patterns(["p>d>" + "*a" * 500 + "b"]).cover("p>d>" + "a" * 1024)
