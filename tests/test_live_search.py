import base64
import re
import threading
import tomllib

import pytest

from blindmark.errors import SettingError
from blindmark.protocol import Hit, WebError
from blindmark_specs import BUILTIN
from live_servers import KEY, draw, hang_up, in_turn, live_web, redirect, reply, serving


@pytest.fixture
def server():
    with serving() as running:
        yield running


def titles(found):
    return [each.hit.title for each in found]


def cameras(count):
    return [f"Camera {n}" for n in range(count)]


def test_nothing_is_asked_until_a_hit_is_drawn(server):
    live_web(search=server.shop(3)).search("camera", 3, [])
    assert server.seen == []


def test_a_few_withheld_hits_cost_no_second_request(server):
    assert titles(draw(live_web(search=server.shop(30)), 5, limit=3)) == cameras(5)
    assert len(server.requests("/search")) == 1


def test_drawing_past_the_end_asks_for_more_without_repeats(server):
    assert titles(draw(live_web(search=server.shop(30)), 99, limit=3)) == cameras(20)
    assert [seen.parameters["n"] for seen in server.requests("/search")] == ["8", "20"]


@pytest.mark.parametrize(("held", "drawn", "pages"), [(30, 12, 3), (3, 3, 2)])
def test_pages_are_turned_until_one_is_empty_or_the_last_allowed(server, held, drawn, pages):
    search = server.shop(held) | {"max_limit": 4}
    search["parameters"]["page"] = "{page}"
    assert titles(draw(live_web(search=search), 99, limit=2)) == cameras(drawn)
    assert len(server.requests("/search")) == pages


def test_a_query_arrives_as_typed_wherever_it_is_put(server, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    server.shop(0)
    query = 'X1 & "größe" #1 50% + {limit} ${SHOP_KEY}'
    search = {
        "url": server.url + "/search?a={query}",
        "method": "POST",
        "parameters": {"b": "{query}"},
        "body": {"c": ["{query}"], "most": "{limit}"},
    }
    assert draw(live_web(search=search), 1, query) == []
    assert server.seen[0].parameters == {"a": query, "b": query}
    assert server.seen[0].body == {"c": [query], "most": 6}


def test_snippets_are_plain_text_and_results_with_no_address_are_dropped(server):
    search = server.shop(1)
    result = {"url": f"{server.url}/0", "title": None, "content": "<b>X1</b> &amp; lens:\n<5 kg, 4&#x27;2"}
    server.routes["/search"] = reply({"results": [{"title": "An advert"}, {"url": "no address"}, result]})
    assert [each.hit for each in draw(live_web(search=search), 5)] == [
        Hit(url=f"{server.url}/0", content="X1 & lens: <5 kg, 4'2")
    ]


@pytest.mark.parametrize(
    "route",
    [
        hang_up,
        reply(status=503),
        reply({"results": []}, 429),
        reply({"error": f"{KEY} is not a key"}, 401),
        reply("<h1>Log in</h1>"),
        reply({}),
        reply([]),
        reply({"results": "none"}),
        reply({"results": [{"link": "elsewhere"}]}),
        reply("[" * 100_000),
    ],
)
def test_a_service_that_fails_is_an_error_and_never_an_empty_list(server, route):
    web = live_web(search=server.shop(0) | {"headers": {"X-Api-Key": KEY}})
    server.routes["/search"] = route
    with pytest.raises(WebError) as raised:
        draw(web, 3)
    assert KEY not in str(raised.value)


def test_a_service_that_fails_on_a_later_request_is_an_error_too(server):
    web = live_web(search=server.shop(30))
    server.routes["/search"] = in_turn(server.routes["/search"], reply(status=500))
    with pytest.raises(WebError, match="500"):
        draw(web, 99, limit=1)


def test_the_key_goes_neither_to_pages_nor_after_a_redirect(server):
    web = live_web(search=server.shop(2) | {"headers": {"X-Api-Key": KEY}})
    draw(web, 2)
    server.routes["/search"] = redirect("/elsewhere", 307)
    with pytest.raises(WebError, match="redirects"):
        draw(web, 2)
    assert {seen.path for seen in server.seen if KEY in str(seen)} == {"/search"}
    assert server.requests("/elsewhere") == []


def test_the_service_may_be_private_while_its_hits_may_not(server):
    found = draw(live_web({"allow_private": False}, search=server.shop(2)), 2)
    assert [each.page for each in found] == [None, None]
    assert [seen.path for seen in server.seen] == ["/search"]


def test_a_checked_hit_carries_its_page_and_is_fetched_once(server):
    web = live_web(search=server.shop(3))
    del server.routes["/1"]
    found = draw(web, 3)
    assert [each.page and each.page.text for each in found] == ["Weight: 0 g", None, "Weight: 2 g"]
    assert web.fetch(f"{server.url}/0", []) == found[0].page
    assert len(server.requests("/0")) == 1


def test_hits_are_checked_at_the_same_time(server):
    web, together = live_web(search=server.shop(4)), threading.Barrier(4, timeout=10)
    server.routes |= {f"/{n}": lambda handler: (together.wait(), reply("here")(handler)) for n in range(4)}
    assert all(each.page for each in draw(web, 4))


def test_unchecked_hits_are_not_fetched(server):
    assert [each.page for each in draw(live_web({"check_hits": False}, search=server.shop(2)), 2)] == [None] * 2
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"results": "web..results"}, ("results",)),
        ({"failure": "nothing(error)"}, ("failure",)),
        ({"parameters": {"q": "{qeury}"}}, ("parameters", "q")),
        ({"parameters": {}}, ()),
        ({"headers": {"X": "${BLINDMARK_UNSET}"}}, ("headers", "X")),
        ({"headers": {"X": "two\nlines"}}, ("headers", "X")),
        ({"url": "search.example/search"}, ("url",)),
        ({"body": {"q": "{query}"}}, ("body",)),
    ],
)
def test_a_bad_setting_is_named_before_any_request(server, change, path):
    with pytest.raises(SettingError) as raised:
        live_web(search=server.shop(0) | change)
    assert raised.value.path == ("web", "search", *path)


def test_the_identity_follows_the_settings_and_not_the_key(server, monkeypatch):
    search = server.shop(0) | {"headers": {"X-Api-Key": "${SHOP_KEY}"}}
    monkeypatch.setenv("SHOP_KEY", KEY)
    identity = live_web(search=search).identity
    monkeypatch.setenv("SHOP_KEY", "another-invented-key")
    assert re.fullmatch(r"live\.[0-9a-f]{8}", identity)
    assert live_web(search=search).identity == identity != live_web(search=search | {"max_limit": 5}).identity


def builtin(name, server, monkeypatch, body):
    """A shipped service, pointed at the server."""
    data = tomllib.loads((BUILTIN / f"{name}.toml").read_text())
    assert (list(data), list(data["web"])) == (["web"], ["search"])
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    monkeypatch.setenv("SEARXNG_URL", server.url.replace("//", "//reader:invented@") + "/")
    search = data["web"]["search"]
    search["url"] = re.sub(r"https://.*(?=/search)", server.url, search["url"])
    server.routes["/search"] = reply(body)
    return live_web({"check_hits": False}, search=search)


# Invented replies, in the shape that each service gives.
URL, SAYS = "https://shop.example/x1", "It weighs 771 g"
RESULT = {"url": URL, "title": "X1", "content": "Light"}
SHIPPED = {
    "searxng": (
        {"results": [RESULT], "answers": [SAYS], "unresponsive_engines": [["bing", "timeout"]]},
        ("GET", {"q": "x1", "format": "json", "pageno": "1"}, None),
        ("authorization", "Basic " + base64.b64encode(b"reader:invented").decode()),
    ),
    "tavily": (
        {"results": [RESULT], "answer": SAYS},
        ("POST", {}, {"query": "x1", "max_results": 6, "include_answer": False}),
        ("authorization", f"Bearer {KEY}"),
    ),
    "brave": (
        {"type": "search", "web": {"results": [{"url": URL, "title": "X1", "description": "Light"}]}},
        ("GET", {"q": "x1", "count": "20", "offset": "0", "text_decorations": "false"}, None),
        ("x-subscription-token", KEY),
    ),
    "serper": (
        {"organic": [{"link": URL, "title": "X1", "snippet": "Light"}], "answerBox": {"answer": SAYS}},
        ("POST", {}, {"q": "x1", "num": 10, "page": 1}),
        ("x-api-key", KEY),
    ),
    "exa": (
        {"results": [{"url": URL, "title": "X1", "highlights": ["Light"], "summary": SAYS}]},
        ("POST", {}, {"query": "x1", "numResults": 6, "contents": {"highlights": {"query": "x1"}}}),
        ("x-api-key", KEY),
    ),
}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_service_is_asked_in_its_own_words_and_passes_only_its_list(server, monkeypatch, name):
    body, request, (header, credential) = SHIPPED[name]
    assert [each.hit for each in draw(builtin(name, server, monkeypatch, body), 1, "x1")] == [Hit(**RESULT)]
    (seen,) = server.seen
    assert (seen.method, seen.parameters, seen.body) == request
    assert seen.headers[header] == credential


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("searxng", {"results": [], "unresponsive_engines": []}),
        ("tavily", {"results": []}),
        ("brave", {"type": "search", "query": {"original": "x1"}}),
        ("serper", {"organic": []}),
        ("exa", {"results": []}),
    ],
)
def test_a_search_that_truly_found_nothing_is_an_empty_list(server, monkeypatch, name, body):
    assert draw(builtin(name, server, monkeypatch, body), 3) == []


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("searxng", {"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}),
        ("brave", {"type": "ErrorResponse"}),
        *((name, {"message": "Out of credits"}) for name in SHIPPED),
    ],
)
def test_a_failure_that_comes_with_status_200_is_still_an_error(server, monkeypatch, name, body):
    with pytest.raises(WebError):
        draw(builtin(name, server, monkeypatch, body), 3)
