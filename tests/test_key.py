import json

import pytest

import blindmark
from blindmark import BlindmarkError

ENTRY = {"record": "a", "field": "weight", "value": "771 g", "url": "https://one.example/a"}
ENTRY |= {"quote": "Weight: 1 lb 11.2 oz", "written_at": "2025-01-01", "reread": True}
OTHER = ENTRY | {"field": "width", "value": "95 mm", "quote": "95 mm", "url": "https://two.example/a"}


def key_of(project, *entries, held="771 g", pages=None):
    project.catalogue({"a": {"weight": held, "width": "95 mm"}}).jsonl("log.jsonl", [*entries, OTHER])
    if pages:
        project.jsonl("pages.jsonl", pages)
    return blindmark.key(project.spec('[key]\npages = "pages.jsonl"' if pages else ""))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"record": "b", "field": "colour"}, "unknown_record"),
        ({"field": "colour", "url": None}, "undeclared_field"),
        ({"url": None, "reread": False}, "no_source"),
        ({"url": "n/a"}, "no_source"),
        ({"url": "Datasheet.pdf"}, "no_source"),
        ({"url": "one.example"}, "no_source"),
        ({"quote": " "}, "no_source"),
        ({"reread": False, "value": "5 g"}, "not_reread"),
        ({"reread": None}, "not_reread"),
        ({"value": "772 g", "quote": "5 g"}, "no_longer_held"),
        ({"value": None}, "no_longer_held"),
        ({"quote": "Weight: 1 lb"}, "quote_disagrees"),
    ],
)
def test_an_entry_gets_the_first_reason_that_applies(project, change, reason):
    assert key_of(project, ENTRY | change).rejected == {reason: 1}


def test_454_g_quoting_pounds_and_ounces_is_rejected(project):
    assert key_of(project, ENTRY | {"value": "454 g"}, held="454 g").rejected == {"quote_disagrees": 1}


def test_the_same_amount_in_another_unit_is_still_held(project):
    assert key_of(project, ENTRY, held="0.771 kg").cases[0].held == "0.771 kg"


def test_a_held_range_is_no_value(project):
    assert key_of(project, ENTRY | {"value": "700-800 g"}, held="700-800 g").rejected == {"unreadable_value": 1}


@pytest.mark.parametrize(
    ("quote", "text", "rejected"),
    [
        ("Weight: 771 g", "WEIGHT:\n771\u00a0g", {}),
        ("Weight: 771 g", "Weight: 772 g", {"quote_not_on_page": 1}),
        ("771 g", "Weight: 1771 g", {"quote_not_on_page": 1}),
        ("Weight: 771", "Weight: 771.5 kg", {"quote_not_on_page": 1}),
    ],
)
def test_a_quote_must_be_on_its_page_exactly(project, quote, text, rejected):
    pages = [{"url": "http://www.one.example/a/", "title": "", "text": text}]
    assert key_of(project, ENTRY | {"quote": quote}, pages=pages).rejected == rejected


def test_the_latest_passing_entry_is_admitted_and_all_passing_ones_are_sources(project):
    later = ENTRY | {"url": "https://later.example/", "written_at": "2025-06-01T10:00:00+02:00"}
    failed = ENTRY | {"url": "https://failed.example/", "written_at": "2025-09-01", "reread": False}
    key = key_of(project, later, failed, ENTRY)
    assert (key.cases[0].url, key.cases[0].sources) == (later["url"], [later["url"], ENTRY["url"]])
    assert key.rejected == {"not_reread": 1, "superseded": 1}
    assert [rejection.line for rejection in key.rejections] == [2, 3]


def test_an_empty_key_says_where_its_entries_went(project):
    project.catalogue().jsonl("log.jsonl", [ENTRY])
    with pytest.raises(BlindmarkError, match=r"log.jsonl: the key is empty.*1 unknown_record"):
        blindmark.key(project.spec())


def test_duplicate_ids_name_both_lines(project):
    project.catalogue().write("records.jsonl", (json.dumps({"id": "a", "name": "A"}) + "\n") * 2)
    with pytest.raises(BlindmarkError, match=r'records.jsonl:2: duplicate id "a", first on line 1'):
        blindmark.key(project.spec())


def test_a_quote_that_is_cut_out_of_a_compound_on_its_page_is_rejected(project):
    pages = [{"url": ENTRY["url"], "title": "", "text": "Weight: 1 lb 11.2 oz"}]
    key = key_of(project, ENTRY | {"value": "454 g", "quote": "Weight: 1 lb"}, held="454 g", pages=pages)
    assert key.rejected == {"quote_disagrees": 1}


@pytest.mark.parametrize(
    ("cell", "sources"),
    [
        ("https://one.example/a (spec tab)", ["https://one.example/a"]),
        ("see <https://one.example/a>.", ["https://one.example/a"]),
        (
            "https://one.example/a;https://two.example/b, two.example/c",
            ["https://one.example/a", "https://two.example/b", "two.example/c"],
        ),
        ("[page](https://one.example/K7_(rifle))", ["https://one.example/K7_(rifle)"]),
        ("https://one.example/a,b?c=1;d", ["https://one.example/a,b?c=1;d"]),
        ("https://one.example/data sheet.pdf", ["https://one.example/data", "https://one.example/data sheet.pdf"]),
    ],
)
def test_every_address_in_an_untidy_cell_is_a_source(project, cell, sources):
    assert key_of(project, ENTRY | {"url": cell}).cases[0].sources == sources


def test_a_rejection_shows_how_a_bare_number_was_read(project):
    [rejection] = key_of(project, ENTRY | {"value": "38"}, held="38 kg").rejections
    assert rejection.detail == 'the log says "38" (38 g), the record "38 kg" (38000 g)'
