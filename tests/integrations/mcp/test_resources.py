"""Resources and prompts are listed, read, watched and completed under the policy."""

import json

import mcp_types as types
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import MCPError
from support import records
from support.mcp_proxy import YES, Notices, both_versions, have_the_shop_send, ran, refusal, runs, shop

from rightful.integrations.mcp.names import holds_credential, pattern_for, place_of

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
FAQ = "docs://public/faq"
DRAFT = "docs://public/draft"
UPDATED = "notifications/resources/updated"
ENTRIES = {
    "*": "allow",
    "resource:docs://public/*": "allow",
    f"resource:{DRAFT}": "deny",
    "resource:orders://*": {"mode": "allow", "rules": {"own": 'args.id != "other"'}},
    "prompt:greet": "allow",
    "prompt:review": {"mode": "allow", "rules": {"short": "len(args.text) < 9"}},
}


async def error_of(request):
    with pytest.raises(MCPError) as raised:
        await request
    return raised.value.message


async def uris(client):
    return [resource.uri for resource in (await client.list_resources()).resources]


@both_versions
async def test_what_the_policy_does_not_name_is_hidden_and_refused(proxied, ledger, mode):
    async with proxied(ENTRIES, mode=mode) as client:
        assert await uris(client) == [FAQ]
        templates = (await client.list_resource_templates()).resource_templates
        assert [template.uri_template for template in templates] == ["orders://{id}", "docs://public/{page}"]
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["greet", "review"]
        assert not records(ledger, "Judgement")

        assert json.loads((await client.read_resource(FAQ)).contents[0].text)["from"] == "shop"
        assert [part.uri for part in (await client.read_resource("docs://public/")).contents] == [FAQ]
        assert (await client.get_prompt("review", {"text": "Hi"})).messages[0].content.text == "shop says review"
        assert "does not name" in await error_of(client.read_resource("docs://private/plan"))
        assert "does not name" in await error_of(client.get_prompt("hidden"))
        assert "own" in await error_of(client.read_resource("orders://other"))
        assert "short" in await error_of(client.get_prompt("review", {"text": "Far too long"}))
        assert await ran(client) == [FAQ, "docs://public/", "review"]


async def test_another_spelling_of_a_denied_uri_is_denied(proxied, ledger):
    spellings = ["DOCS://public/draft", "docs://public/%64raft", "docs://public%2Fdraft", f"{DRAFT}?x=1", f"{DRAFT}#x"]
    spellings += ["docs://public/../private/plan", "docs://public/%2e%2E/private/plan", "docs://public/./draft"]
    spellings += ["docs://public/dra\tft", f"{DRAFT} ", "docs://public/%ff", "docs://ann:hunter2hunter2@public/faq"]
    async with proxied(ENTRIES | {"resource:docs://public/faq?raw*": "deny"}) as client:
        for uri in [*spellings, f"{FAQ}?raw=1"]:
            assert (await error_of(client.read_resource(uri))).startswith("deny")
        await client.read_resource(f"{FAQ}?page=2")
        assert await ran(client) == [f"{FAQ}?page=2"]
    assert not any("hunter2" in intent.tool + intent.arguments for intent in records(ledger, "Intent"))


def stored(ledger):
    return repr([records(ledger, kind) for kind in ("Intent", "Judgement", "Outcome")])


async def test_a_credential_in_a_uri_is_neither_stored_nor_put_to_a_person(proxied, ledger):
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return YES

    queries = ["?token=hunter2x", "?%74oken=hunter2x", "#access_token=hunter2x", "?to=pg%3A%2F%2Fann%3Ahunter2x%40db"]
    passed = [uri + query for uri in (FAQ, DRAFT) for query in queries]
    async with proxied({"*": "allow", "resource:*": "ask", f"resource:{FAQ}?*": "ask"}, person=person) as client:
        for uri in passed:
            await client.read_resource(uri)
        for user in ("ann:hunter2x", "ann%3Ahunter2x", "ann:hunter2#x", "ann:hunter2?x"):
            message = await error_of(client.read_resource(f"docs://{user}@public/faq"))
            assert "credential" in message and "hunter2" not in message
        assert await ran(client) == passed
    assert len(questions) == len(passed)
    assert "access_token=[redacted]" in stored(ledger)
    assert "hunter2" not in stored(ledger) + repr(questions)


async def test_a_secret_variable_is_hidden_in_the_name_and_the_uri(proxied, ledger):
    entries = {
        "*": "allow",
        "resource:vault://*": {"mode": "allow", "secret": ["key"]},
        "resource:vault://root-*": "deny",
        "mail": {"mode": "allow", "not-after": ["resource:vault://live-*"]},
    }
    passed = ["vault://swordfish", "vault://%73wordfish%2fa"]
    async with proxied(entries) as client:
        for uri in passed:
            await client.read_resource(uri)
        # Under the entry's name, these would escape the denial and the `not-after`.
        for uri in ("vault://root-swordfish", "vault://live-swordfish"):
            assert "holds a secret" in await error_of(client.read_resource(uri))
        assert await ran(client) == passed
    assert "vault://[redacted]" in stored(ledger)
    assert "wordfish" not in stored(ledger)


async def test_a_query_sheds_no_terms(proxied):
    entries = ENTRIES | {
        "resource:docs://*?page=*": "allow",
        "resource:docs://*?raw=*": "ask",
        f"resource:{DRAFT}?summary": "allow",
        "resource:notes://*": {"mode": "allow", "rules": {"short": "len(args.uri) < 99"}},
        "resource:notes://*?full": "ask",
        f"resource:{FAQ}?token=live*": "deny",
    }
    stopped = [f"{DRAFT}?page=1", f"{DRAFT}?raw=1", f"{FAQ}?token=live4Xq9z"]
    passed = [f"{FAQ}?page=1", f"{DRAFT}?summary", f"{FAQ}?token=test4Xq9z"]
    async with proxied(entries) as client:
        for uri in stopped:
            assert (await error_of(client.read_resource(uri))).startswith("deny")
        for uri in (f"{FAQ}?raw=1", "notes://7?full"):
            assert (await error_of(client.read_resource(uri))).startswith("ask")
        for uri in passed:
            await client.read_resource(uri)
        assert await ran(client) == passed


def test_a_templates_credential_is_found_or_left_out_of_its_name():
    assert holds_credential("pg://ann:hunter2x@db/{table}")
    assert not holds_credential("pg://ann:{password}@db/{table}{?token}")
    assert pattern_for("feed://{topic}?api_key=hunter2x{&page}") == "feed://*"


@given(st.lists(st.sampled_from(["a", "b c", "é", "*", "%41", "?", "#"]), min_size=1))
def test_a_files_uri_gives_its_path(tmp_path_factory, parts):
    path = tmp_path_factory.getbasetemp().joinpath(*parts)
    place = place_of(path.as_uri())
    assert place.path == str(path)
    assert place_of(place.name) == place


async def test_path_rules_reach_file_uris(proxied, tmp_path):
    (docs := tmp_path / "my docs").mkdir()
    (docs / "link").symlink_to(tmp_path)
    allowed = (docs / "a.txt").as_uri()
    denied = [(docs / ".env").as_uri(), (docs / "link" / "key").as_uri(), (tmp_path / "key").as_uri()]
    denied += [allowed.replace("file://", "file://elsewhere"), f"{allowed}?x", "file:a.txt", "docs://public/faq"]
    entry = {"mode": "deny", "paths": {"allow": [str(docs)], "deny": ["**/.env"]}}
    async with proxied({"resource:*": entry}, server=shop(resources=[allowed, *denied])) as client:
        assert await uris(client) == [allowed]
        for uri in denied:
            assert (await error_of(client.read_resource(uri))).startswith("deny")
        await client.read_resource(allowed)
        assert await ran(client) == [allowed]


async def test_a_reading_is_evidence_and_counts_for_not_after(proxied, ledger):
    tools = ENTRIES | {
        "mail": {"mode": "allow", "not-after": ["resource:docs://*"]},
        "wire": {"mode": "allow", "not-after": ["prompt:greet"]},
    }
    async with proxied(tools, top={"evidence": {"order": {"from": ["resource:orders://*"], "key": "id"}}}) as client:
        await client.read_resource("orders://7")
        assert "Resource not found" in await error_of(client.read_resource("orders://lost"))
        assert "lookup of order lost failed" in await refusal(client, "refund", {"id": "lost", "amount": 5})
        assert not await runs(client, "refund", {"id": "7", "amount": 21})
        assert await runs(client, "refund", {"id": "7", "amount": 20})
        for tool, reading in [("mail", client.read_resource(FAQ)), ("wire", client.get_prompt("greet"))]:
            assert await runs(client, tool)
            await reading
            assert "may not follow" in await refusal(client, tool)
    assert not ledger.calls.unconfirmed()


@both_versions
async def test_a_person_is_asked_and_show_withholds(proxied, mode):
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return YES

    tools = {
        "resource:docs://*": "ask",
        "resource:orders://*": {"mode": "allow", "show": "result.total < 9"},
        "prompt:*": {"mode": "allow", "show": '"greet" in result'},
    }
    async with proxied(tools, mode=mode, person=person) as client:
        assert (await client.read_resource(FAQ)).contents
        assert [FAQ in question for question in questions] == [True]
        assert (await error_of(client.read_resource("orders://7"))).startswith("withheld")
        assert (await error_of(client.get_prompt("review"))).startswith("withheld")
        greeting = await client.get_prompt("greet")
        assert (greeting.description, greeting.messages[0].content.text) == (None, "shop says greet")


async def test_only_what_is_allowed_on_no_terms_is_completed(proxied):
    async def values(reference, name):
        return (await client.complete(reference, {"name": name, "value": ""})).completion.values

    async with proxied(ENTRIES) as client:
        assert await values(types.PromptReference(name="greet"), "text") == ["faq", "draft"]
        assert await values(types.ResourceTemplateReference(uri="docs://public/{page}"), "page") == ["faq"]
        for prompt in ("review", "hidden"):
            assert await values(types.PromptReference(name=prompt), "text") == []
        for template in ("orders://{id}", "vault://{key}"):
            assert await values(types.ResourceTemplateReference(uri=template), "id") == []
        assert await ran(client) == ["complete"] * 2


async def subscribed(client):
    return (await client.call_tool("calls")).structured_content["subscribed"]


async def test_an_older_client_hears_only_of_what_it_may_read_even_after_the_server_restarts(proxied):
    notices = Notices()
    async with proxied(ENTRIES, mode="legacy", client={"message_handler": notices}) as client:
        await client.subscribe_resource(FAQ)
        assert "cannot subscribe" in await error_of(client.subscribe_resource(DRAFT))
        await client.call_tool("die")
        assert await subscribed(client) == [FAQ]
        for uri in (DRAFT, "docs://public/other", FAQ):
            await have_the_shop_send(client, UPDATED, uri=uri)
        assert (await notices.next()).params.uri == FAQ
        await have_the_shop_send(client, "notifications/prompts/list_changed")
        assert isinstance(await notices.next(), types.PromptListChangedNotification)
        await client.unsubscribe_resource(FAQ)
        assert await subscribed(client) == []


async def test_a_modern_client_hears_only_of_what_it_may_read(proxied):
    async with proxied(ENTRIES) as client, client.listen(resource_subscriptions=[FAQ, DRAFT]) as changes:
        assert changes.honored.resource_subscriptions == await subscribed(client) == [FAQ]
        for uri in (DRAFT, FAQ):
            await have_the_shop_send(client, UPDATED, uri=uri)
        assert (await anext(changes)).uri == FAQ
