"""A pipeline's own shapes and words need no glue code."""

import json
import sys
from contextlib import contextmanager

import pytest

import blindmark
from pipelines import outcomes, service, stored

# One pipeline, which every adapter reaches. It answers in the shape that its request names.
RESEARCH = """\
import json, sys

def research(asked):
    number, weight = int(asked["item"]["id"][1:]), asked["want"] == "weight in g"
    amount, unit = ((5 + number) / 10, "kg") if weight else (10 + 2 * number, "cm")
    url = f"https://{'maker' if (number, weight) == (2, True) else 'shop'}.example/r{number}"
    if asked["shape"] == "german":
        state = {(0, True): "Nicht gefunden", (1, True): "ZWEIFEL"}.get((number, weight), "geschrieben")
        return {"Ergebnis": state, "Wert": str(amount).replace(".", ","), "Einheit": unit, "Quelle": url, "Dauer": 3}
    if (number, weight) == (0, True):
        return {"result": {"state": "NO_HIT"}, "usage": {"dollars": 0.5}}
    found = {"amount": amount, "unit": unit, "sources": [{"link": url, "words": ["it", "says"]}]}
    state = "ask-human" if (number, weight) == (1, True) else "ok"
    return {"result": {"state": state, **found}, "usage": {"dollars": 1}}

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(research(json.loads(line))))
"""
REQUEST = 'request = { item = { id = "{record.id}" }, want = "{field.name} in {field.unit}", shape = "%s" }\n'
OWN = """
statuses = { ok = "written", "Ask human" = "doubt", no_hit = "not_found" }

[pipeline.reply]
status = "result.state"
value = ["result.value", "result.amount"]
unit = "result.unit"
url = "result.sources[0].link"
quote = "join(' ', result.sources[0].words)"
cost = { usd = "usage.dollars" }
"""
EXPECTED = {"written_right": 3, "doubt_right": 1, "not_found": 1, "leaked": 1}
WAYS = pytest.mark.parametrize("way", ["python", "isolated", "command", "http", "replay"])


@contextmanager
def attached(project, way, shape):
    """The name of the adapter, and its keys."""
    project.catalogue(3).write("theirs.py", RESEARCH)
    exec(RESEARCH, theirs := {"__name__": "theirs"})
    log = []
    for record, field in (case.split("/") for case in project.cases):
        reply = theirs["research"]({"item": {"id": record}, "want": f"{field} in g", "shape": shape})
        log.append(
            reply | ({"Datensatz": record, "Feld": field} if shape == "german" else {"case": f"{record}/{field}"})
        )
    project.jsonl("export.jsonl", log)
    with service(lambda asked, _: theirs["research"](asked)) as url:
        keys = {
            "python": 'target = "theirs.py:research"',
            "isolated": 'target = "theirs.py:research"\nisolation = "process"',
            "command": f"command = {json.dumps([sys.executable, 'theirs.py'])}",
            "http": f'url = "{url}"',
            "replay": 'file = "export.jsonl"',
        }
        yield way.replace("isolated", "python"), f"{keys[way]}\nconcurrency = 1\n{REQUEST % shape}"


@WAYS
def test_a_spec_maps_a_request_a_reply_and_status_words(project, way):
    with attached(project, way, "nested") as (adapter, keys):
        summary = blindmark.run(project.spec(f'[pipeline]\nadapter = "{adapter}"\n{keys}{OWN}'))
    assert (outcomes(summary), summary.cost) == (EXPECTED, {"usd": 5.5})
    answer = stored(summary.run)["r1/width"]
    assert (answer["value"], answer["quote"]) == ({"value": 12, "unit": "cm"}, "it says")


@WAYS
def test_the_redback_adapter_reads_german_words_with_no_mapping(project, way):
    with attached(project, way, "german") as (via, keys):
        summary = blindmark.run(project.spec(f'[pipeline]\nadapter = "redback"\nvia = "{via}"\n{keys}'))
    assert outcomes(summary) == EXPECTED


def test_a_spec_overrides_the_redback_preset_key_by_key(project):
    with attached(project, "python", "german") as (via, keys):
        more = 'statuses = { zweifel = "refused" }\nreply = { cost = { seconds = "Dauer" } }'
        summary = blindmark.run(project.spec(f'[pipeline]\nadapter = "redback"\nvia = "{via}"\n{keys}{more}'))
    assert outcomes(summary) == {"written_right": 3, "refused": 1, "not_found": 1, "leaked": 1}
    assert summary.cost == {"seconds": 18}


def test_a_status_word_that_is_not_mapped_is_an_error_and_the_whole_reply_is_kept(project):
    with attached(project, "python", "nested") as (adapter, keys):
        mapping = OWN.replace(', no_hit = "not_found"', "")
        summary = blindmark.run(project.spec(f'[pipeline]\nadapter = "{adapter}"\n{keys}{mapping}'))
    assert summary.outcomes["error"] == 1
    assert '"reply": {"result": {"state": "NO_HIT"}' in (summary.run / "traces.jsonl").read_text()


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ('request = { name = "{record.nam}" }', 'Did you mean "name"'),
        ('request = { value = "{held}" }', "nothing fills in"),
        ('statuses = { ok = "writen" }', 'Did you mean "written"'),
        ('statuses = { ok = "leaked" }', "unknown status"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(project, setting, why):
    with pytest.raises(blindmark.BlindmarkError, match=why):
        blindmark.check(project.catalogue(1).python("def research(task): ...", setting))
