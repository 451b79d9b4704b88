"""A credential reaches its pipeline, and nothing that is stored or shown."""

import json
import sys

import pytest

import blindmark
from pipelines import command, errors, http, python, service

SECRET = "zq7Xk/w+Invented9Vb3Lm"
# Every spelling and every clipped piece of the secret starts so.
START = SECRET[:5]


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.setenv("SERVICE_PASS", SECRET)
    return project.catalogue(2)


def everything_in(run):
    return "".join(path.read_text() for path in run.iterdir())


@pytest.mark.parametrize("written", ["${SERVICE_PASS}", SECRET], ids=["variable", "typed"])
def test_a_secret_that_a_service_echoes_is_in_no_file_and_no_output(project, written):
    got = set()

    def echo(asked, headers):
        got.update([headers["Authorization"], asked["api_key"]])
        if asked["field"] == "width":
            return 401, f"bad key {asked['api_key']}".encode(), {}
        return {"status": "refused", "reason": headers["Authorization"], "echo": {asked["api_key"]: asked}}

    with service(echo) as url:
        keys = f'headers.Authorization = "Bearer {written}"\nreply = {{}}\n'
        keys += f'request = {{ field = "{{field.name}}", api_key = "{written}" }}'
        spec = http(project, f"{url}?token={written}", keys)
        shown = [project.cli("run", spec, "--out", "out"), project.cli("check", spec, "--probe", "--json")]
    project.replay(name="other.toml")
    blindmark.run(project.path / "other.toml", out=project.path / "other")
    texts = [each.out + each.err for each in (*shown, project.cli("check", spec, "--resolved"))]
    texts += [json.dumps(blindmark.diff(project.path / "other", new).to_json()) for new in (spec, project.path / "out")]
    texts.append(everything_in(project.path / "out"))
    assert got == {f"Bearer {SECRET}", SECRET}
    for text in texts:
        assert START not in text
        assert ("[hidden]" if written == SECRET else written) in text


@pytest.mark.parametrize(
    "arguments",
    [
        ["--token", SECRET],
        [f"--api-key={SECRET}"],
        ["--accessKey", SECRET],
        [f"SEARCH_API_KEY={SECRET}"],
        ["-H", f"Authorization: Bearer {SECRET}"],
        [f"tool --password {SECRET} --fast"],
        [f"https://search.example/?q=1&key={SECRET}"],
        [f"postgres://user:{SECRET.replace('/', '')}@db.example/x"],
    ],
    ids=lambda arguments: arguments[0].partition(START)[0],
)
def test_a_secret_typed_into_a_command_is_not_stored_when_the_command_prints_it(project, arguments):
    program = [sys.executable, "-c", "import sys; sys.exit(' '.join(sys.argv))", *arguments]
    run = blindmark.run(project.spec(f'[pipeline]\nadapter = "command"\ncommand = {json.dumps(program)}'), limit=1).run
    assert "[hidden]" in next(iter(errors(run).values()))
    assert START not in everything_in(run)


def test_a_key_that_only_the_pipeline_reads_from_the_environment_is_not_stored(project, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", SECRET)
    run = blindmark.run(python(project, "def research(task):\n    raise ValueError(os.environ['MODEL_API_KEY'])")).run
    assert "${MODEL_API_KEY}" in errors(run)["r0/width"]
    assert START not in everything_in(run)


@pytest.mark.parametrize("before", [490, 3990])
def test_a_message_that_is_clipped_inside_a_secret_keeps_no_piece_of_it(project, before):
    code = f"def research(task):\n    sys.exit('x' * {before} + os.environ['PASS'] + 'y' * 1990)"
    run = blindmark.run(command(project, code, 'env.PASS = "${SERVICE_PASS}"'), limit=1).run
    assert "xxx" in everything_in(run)
    assert START not in everything_in(run)
    assert SECRET[-5:] not in everything_in(run)


def test_a_secret_in_the_failure_to_import_a_pipeline_is_not_shown(project):
    spec = python(project, "raise ValueError(os.environ['SERVICE_PASS'])", 'request.login = "${SERVICE_PASS}"')
    with pytest.raises(blindmark.BlindmarkError, match=r"ValueError: \$\{SERVICE_PASS\}"):
        blindmark.run(spec)


def test_a_variable_that_is_not_set_is_named_at_its_line(project):
    with pytest.raises(blindmark.BlindmarkError, match=r"spec.toml:4: pipeline.url: .* NO_SUCH_URL is not set"):
        blindmark.run(http(project, "${NO_SUCH_URL}"))


def test_a_doubled_dollar_is_passed_on_as_text(project):
    code = "def research(asked):\n    return {'status': 'refused', 'reason': asked['text']}"
    probe = blindmark.check(python(project, code, 'request.text = "$${HOME}"'), probe=True).probe
    assert probe.answer["reason"] == "${HOME}"


def test_a_run_is_scored_without_its_variables_and_resumed_with_a_new_key(project, monkeypatch):
    code = "def research(asked):\n    return right(asked['case'], cost={'usd': 1})"
    settings = 'request = { case = "{case}", key = "${SERVICE_PASS}" }\nconcurrency = 1\n'
    first = blindmark.run(python(project, code, settings + "budget.usd = 2"))
    monkeypatch.delenv("SERVICE_PASS")
    assert blindmark.score(first.run).missing == 2
    monkeypatch.setenv("SERVICE_PASS", "another-invented-key")
    assert blindmark.run(python(project, code, settings), resume=True).missing == 0
