import json
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog_sync.rules.config import yaml_document
from catalog_sync.rules.config.binding import bind
from catalog_sync.rules.config.read_config import read_config
from catalog_sync.rules.config.resolved import Names
from catalog_sync.rules.config.schema import Config
from catalog_sync.rules.model.directions import Direction
from catalog_sync.settings import Settings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
MANUAL = Path(__file__).parents[3] / "docs/configuration.md"
DATA = {
    "systems": ["BigQuery"],
    "scope": {"include": ["2024", "no"], "exclude": ["acme>d>café𠮷"]},
    "mappings": [{"from": "description", "to": "bigquery.description", "outbound_only": True}],
    "directions": {"default": "BOTH_DIRECTIONS"},
}
CLEAN = """\
systems: [BigQuery]
scope:
  include: [2024, no]
  exclude:
    - acme>d>café𠮷
mappings:
  - {from: description, to: bigquery.description, outbound_only: true}
directions: {default: BOTH_DIRECTIONS}
"""
TERMS = "systems: [a]\nglossary: a.b.c\npropagation: {"
SHOUTED = CLEAN.replace("scope", "Scope").replace("from: description", "FROM: Description").replace("true", "TRUE")


def mistakes(text):
    return {mistake.at: mistake.message for mistake in read_config(text).mistakes}


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        f"---\n{CLEAN}---\n".encode(),
        SHOUTED.replace("BOTH_DIRECTIONS", "both_directions").replace("bigquery.d", "BigQuery.D").encode(),
        json.dumps(DATA, indent="\t", separators=(",", ":\t")).encode() + b"\t\n",
        json.dumps(DATA, separators=(",", ":")).encode(),
    ],
    ids=lambda saved: ascii(saved[:14]),
)
def test_files_as_people_save_them_read_like_clean_ones(saved):
    reading = read_config(yaml_document.decode(saved))
    assert (reading.config, reading.mistakes) == (Config.model_validate(DATA), [])


def test_a_legacy_encoding_is_refused_with_its_line():
    with pytest.raises(yaml_document.Unreadable, match="Save the file as UTF-8") as refusal:
        yaml_document.decode("systems: [a]\n# café".encode("cp1252"))
    assert refusal.value.mistake.line == 2


@pytest.mark.parametrize(
    ("text", "at", "reason"),
    [
        ("scope:\n\tinclude: [a]", "line 2", "spaces, not tabs"),
        ("scope:\n  include: ''", "line 2, scope.include", "must be a list"),
        ("scope:\n  include:\n    -", "line 3, scope.include[0]", "must be text"),
        ("scope:\n  include: !acme", "line 2", "YAML tag"),
        ("scope:\n  exclude: [*>tmp]", "line 2", "quotes around"),
        ("scope:\n  exclude:\n    - acme>a\n      acme>b", "line 3, scope.exclude[0]", "item of its own"),
        ("scope:\n  exclude: [a]\n  Exclude: [b]", "line 3, scope.exclude", "twice"),
        ("scope: {}\nexclude: [a]", "line 2, exclude", "Unknown key"),
        ("systems: [BQ>EU]\nscope: {exclude: [BQ>EU>acme]}", "line 2, scope.exclude[0]", "leave out the prefix"),
        ("systems: ['BigQuery ']", "line 1, systems[0]", "nothing is trimmed"),
        ("systems: [BigQuery>]", "line 1, systems[0]", "without the '>'"),
        ("systems: [a]\n---\nscope: {exclude: [a]}", "line 3", "second YAML document"),
        ("systems: [a]\n\x1a", "line 2", "U+001A"),
        ("```yaml\nsystems: [a]\n```", "line 1", "Markdown"),
        ("id_scopes:\n- name:\xa0a\n  description: b", "line 3", "Line 2 holds a no-break space"),
        ('// Ours\n{\n  "systems": ["a"]\n}', "line 3", "starts with #"),
        ("- systems", "line 1", "keys and values"),
        ("propagation: {}", "line 1, propagation", "needs a 'glossary'"),
        *((empty, "line 1", "Write {}") for empty in ("", " \n", "# Nothing yet", "---", "null", "--- ~\n...")),
        ("scope:\n# include: [a]", "line 1, scope", "everything in scope"),
        ("scope:\n  include:\n  # - acme", "line 2, scope.include", "everything in scope"),
        ('{"Scope": {"Include": null}}', "line 1, scope.include", "everything in scope"),
        ("systems: [a]\nglossary: a.b.c\npropagation:", "line 3, propagation", "Write {}"),
        ('{"propagation": null}', "line 1, propagation", "Write {}"),
        (f"{TERMS}target_terms: }}", "line 3, propagation.target_terms", "blank"),
        (f"{TERMS}term_groups: }}", "line 3, propagation.term_groups", "blank"),
        (f"{TERMS}stop: [{{path: a, terms: }}]}}", "line 3, propagation.stop[0].terms", "blank"),
        (f"{TERMS}stop: [{{path: a>b.c}}]}}", "line 3, propagation.stop[0].path", "mean 'a>b>c'?"),
        ("scope: {include: [a/b]}", "line 1, scope.include[0]", "mean 'a>b'?"),
        (
            "directions: {overrides: [{path: A, direction: to_third_party}]}",
            "line 1, directions.overrides[0].path",
            "'a'?",
        ),
        ("id_scopes: [{name: bigquery}]", "line 1, id_scopes[0].name", "exists already"),
        ("collibra_url: https://example.com", "line 1, collibra_url", "Unknown key"),
    ],
)
def test_a_slip_that_would_change_the_meaning_is_refused_with_the_reason(text, at, reason):
    found = mistakes(text)
    assert list(found) == [at]
    assert reason in found[at]


@pytest.mark.parametrize("text", ["{}", "scope: {}", "scope: {include: []}", "scope:\n  exclude:", "mappings:"])
def test_what_plainly_says_nothing_is_legal(text):
    assert (read_config(text).config, mistakes(text)) == (Config(), {})


def test_anchors_and_merges_share_keys_between_mappings():
    text = "systems: [a]\nmappings:\n- &m {from: tags, to: a.b.c>d}\n- {<<: *m, to: a.b.c>e}"
    assert [(each.source, each.to) for each in read_config(text).config.mappings] == [
        ("tags", "a.b.c>d"),
        ("tags", "a.b.c>e"),
    ]


def test_one_mistake_hides_no_other_in_the_same_item():
    text = """\
mappings:
  - {from: attribute, owners: all, to: nowhere, colour: red}
directions:
  overrides:
    - {path: "a>", direction: OTHER}
id_scopes: [{}, {name: x}, {name: x}]
"""
    assert set(mistakes(text)) == {
        "line 1, systems",
        *(f"line 2, mappings[0].{key}" for key in ("attribute", "owners", "to", "colour")),
        *(f"line 5, directions.overrides[0].{key}" for key in ("path", "description")),
        *(f"line 6, id_scopes[{index}].name" for index in (0, 2)),
    }


def at_the_limits(overrides=1000, mappings=500, **more):
    keys = {"role": "Owner", "owners": "all", "inherited": True, "asset_type": "Table", "outbound_only": True}
    override = {"direction": "OTHER", "description": "By ticket"}
    return json.dumps(
        {
            "systems": ["BigQuery"],
            "mappings": [{"from": "responsibility", "to": f"acme.global.g>f{n}"} | keys for n in range(mappings)],
            "directions": {"overrides": [{"path": f"acme>d{n}_*"} | override for n in range(overrides)]},
            **more,
        }
    )


def test_the_limits_hold_exactly_and_hide_no_other_mistake():
    assert mistakes(at_the_limits()) == {}
    found = mistakes(at_the_limits(mappings=501, scope={"exclude": ["a>"]}))
    assert "501 mappings" in found.pop("line 1, mappings")
    assert "1,001 patterns" in found.pop("line 1, directions.overrides")
    assert list(found) == ["line 1, scope.exclude[0]"]


def test_the_last_of_a_thousand_overrides_wins():
    overrides = [{"path": f"acme>d{n}", "direction": "BOTH_DIRECTIONS"} for n in range(998)]
    overrides[:0] = [{"path": "acme>d7>t", "direction": "FROM_THIRD_PARTY"}]
    overrides += [{"path": "*>d8>t", "direction": "FROM_THIRD_PARTY"}]
    config = bind(Config.model_validate({"directions": {"overrides": overrides}}), 1, Names())[0]

    assert {config.direction_at(f"acme>other>t>c{n}") for n in range(5000)} == {Direction.TO_THIRD_PARTY}
    assert config.direction_at("acme>d7>t") is Direction.BOTH_DIRECTIONS
    assert config.direction_at("acme>d8>t") is Direction.FROM_THIRD_PARTY


ALIAS_BOMBS = {
    "lists": "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
    "merges": "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, k: *a{n}}}\n" for n in range(60)),
    "text": f"scope: {{include: [&p {'a*' * 1000}, {'*p,' * 999}]}}",
    "keys": f"mappings: [&m {{? {'k' * 200_000} : 1}}, {'*m,' * 499}]",
    "itself": "a: &a [*a]",
}
HEAVY = {
    "deep flow": "[" * 250_000,
    "deep block": "- " * 125_000 + "a",
    "long list": "systems: [" + "a," * 125_000 + "]",
    "unknown keys": "".join(f"mapping_scope_{n}: 1\n" for n in range(11_800)),
    "bad items": "id_scopes: [" + "{a: b}," * 5900 + "]",
    "repeats": "id_scopes: [" + "{name: a},a," * 3900 + "]",
    "long text": "a: " + "b " * 125_000,
    "documents": "---\n" * 60_000,
}


@pytest.mark.parametrize("shape", [*ALIAS_BOMBS, *HEAVY])
def test_a_heavy_document_of_any_shape_is_refused(shape):
    text = (ALIAS_BOMBS | HEAVY)[shape]
    assert len(text) <= yaml_document.MAX_BYTES
    assert read_config(text).mistakes


@pytest.mark.parametrize("shape", ["lists", "merges", "text"])
def test_aliases_are_counted_without_being_expanded(shape):
    tracemalloc.start()
    try:
        [message] = mistakes(ALIAS_BOMBS[shape]).values()
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert "aliases expanded" in message


SCHEMA = Config.model_json_schema()
KEYS = sorted({key for section in [SCHEMA, *SCHEMA["$defs"].values()] for key in section.get("properties", ())})
WORDS = ["", "attribute", "responsibility", "OTHER", "true", "a.b.c", "a.b.c>d", "bigquery.description", "a>"]
nested = st.recursive(
    st.none() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
    max_leaves=12,
)
PIECES = [*"\n\t[]{},:-?#|>'\"!%\\\ufeff", ": ", "  ", "&a ", "*a", "<<: ", "---\n", '"\\ud800"', "%YAML 9.9\n", *KEYS]


@seeded
@given(
    st.dictionaries(st.sampled_from(list(SCHEMA["properties"])), nested).map(json.dumps)
    | st.lists(st.sampled_from(PIECES)).map("".join)
    | st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(PIECES)).map(
        lambda x: x[1].join([CLEAN[: x[0]], CLEAN[x[0] :]])
    )
)
def test_any_document_gives_mistakes_or_a_configuration_that_can_be_saved_again(text):
    reading = read_config(text)
    assert all(mistake.message.encode() for mistake in reading.mistakes)
    if not reading.mistakes:
        again = read_config(reading.config.model_dump_json(by_alias=True, exclude_defaults=True))
        assert (again.config, again.mistakes) == (reading.config, [])


def test_the_manual_names_every_key_and_setting_and_its_examples_are_valid():
    manual = MANUAL.read_text()
    assert [key for key in KEYS if not re.search(rf"[`.]{key}`", manual)] == []
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert [mistakes(example) for example in examples] == [{}] * len(examples)
