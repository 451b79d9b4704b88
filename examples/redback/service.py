"""An invented Redback-style service, with its own words and its own search. Usage: service.py PORT"""

import json
import os
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

PAGES = [json.loads(line) for line in Path(__file__).with_name("pages.jsonl").read_text("utf-8").splitlines()]
TOKEN = os.environ["REDBACK_TOKEN"]


def search(name: str) -> list[dict[str, str]]:
    """Stands for the service's own search chain, which also finds the withheld page."""
    return [page for page in PAGES if page["title"] == name]


def screened(pages: list[dict[str, str]], screen: str) -> list[dict[str, str]]:
    """The one step that the service adds in order to be measured."""
    body = json.dumps({"pages": [{"url": page["url"], "text": page["text"]} for page in pages]}).encode()
    with build_opener(ProxyHandler({})).open(screen, body) as reply:
        return [page for page, allowed in zip(pages, json.load(reply)["allowed"], strict=True) if allowed]


def decide(pages: list[dict[str, str]], field: str) -> dict[str, Any]:
    label = re.compile(rf"^{field.replace('_', ' ')}: (.+)$", re.IGNORECASE | re.MULTILINE)
    found = [
        {"wert": line[1], "quelle": page["url"], "zitat": line[0]}
        for page in pages
        if (line := label.search(page["text"]))
    ]
    trusted = [each for each in found if "airsoft" not in each["quelle"]]
    if not trusted:
        return {"ergebnis": "abgelehnt", "grund": "nur Nachbauten"} if found else {"ergebnis": "nicht gefunden"}
    if len({each["wert"] for each in trusted}) > 1:
        return {"ergebnis": "zur Prüfung", "grund": "Quellen widersprechen sich", **trusted[0]}
    return {"ergebnis": "geschrieben", **trusted[0]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.send_error(401)
            return
        pages = screened(search(order["name"]), order["filter"])
        reply = decide(pages, order["feld"]) | {"seiten": [page["url"] for page in pages]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply | {"aufwand": {"seiten": len(pages)}}).encode())


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()
