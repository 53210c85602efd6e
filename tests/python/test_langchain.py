"""Qdrant's embedded mode, kept in step through the change feed, behind a LangChain chain."""

import asyncio
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_qdrant import QdrantVectorStore
from qdrant_client import QdrantClient, models
from support import EXAMPLES, cli

from knowable import OWNER, InputError, Manifest, Store
from knowable.langchain import KnowableRetriever, sync

pytestmark = pytest.mark.filterwarnings("ignore:this correction of Travel reaches")

DIMENSIONS = 512
RULES = {
    "Travel#1": "Hotel nights are paid up to £180.",
    "Travel#2": "Evening meals are paid up to £35.",
    "Travel#3": "Rail tickets must be standard class.",
    "Travel#4": "Rail passes need approval.",
    "Leave#1": "Holiday entitlement: 25 days yearly.",
    "Leave#2": "Unused holiday lapses in March.",
}


class Words(Embeddings):
    """Counts words, so that no model is needed."""

    def embed_query(self, text: str) -> list[float]:
        vector = [0.0] * DIMENSIONS
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
        return vector

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


def row(address: str, text: str, **more: object) -> dict[str, object]:
    return {"address": address, "valid_from": "2020-01-01", "text": text} | more


@pytest.fixture
def rules(tmp_path: Path) -> Store:
    store = Store(tmp_path / "store")
    store.load_rows([row(*rule) for rule in RULES.items()] + [row("Pay#1", "Bonus pool: £9m.", labels=["hr"])])
    return store


@pytest.fixture
def index(tmp_path: Path) -> Iterator[QdrantVectorStore]:
    client = QdrantClient(path=str(tmp_path / "qdrant"))
    client.create_collection("rules", models.VectorParams(size=DIMENSIONS, distance=models.Distance.COSINE))
    yield QdrantVectorStore(client, "rules", Words())
    client.close()


def held(index: QdrantVectorStore) -> dict[str, str]:
    points, _ = index.client.scroll("rules", limit=100)
    payloads = [point.payload or {} for point in points]
    return {payload["metadata"]["address"]: payload["page_content"] for payload in payloads}


def listed(documents: list[Document]) -> str:
    return "\n".join(f"{each.page_content} [{each.metadata['address']}]" for each in documents)


def answer(store: Store, index: QdrantVectorStore, question: str, reader: str = "desk") -> Manifest:
    """The stand-in for a model repeats the first passage of its prompt, with its address."""
    with store.view(reader).inquiry("helpdesk", {"question": question}) as inquiry:
        retriever = KnowableRetriever(inquiry=inquiry, retriever=index.as_retriever(search_kwargs={"k": 2}))
        prompt = PromptTemplate.from_template("{context}")
        model: RunnableLambda[Any, str] = RunnableLambda(lambda asked: asked.to_string().splitlines()[0])
        return inquiry.seal(({"context": retriever | listed} | prompt | model).invoke(question))


def test_a_correction_finds_exactly_the_answers_that_used_it(
    rules: Store, index: QdrantVectorStore, tmp_path: Path
) -> None:
    cursor = sync(rules, "desk", index)
    assert held(index) == RULES
    questions = ["evening meals paid", "hotel nights paid", "rail tickets", "holiday entitlement"]
    meals, hotels, rail, _ = (answer(rules, index, question) for question in questions)
    assert (meals.cited, meals.retrieved) == (["Travel#2"], ["Travel#1"])
    assert (rail.cited, rail.retrieved) == (["Travel#3"], ["Travel#4"])

    since = rules.view(OWNER).commit
    corrected = "Evening meals are paid up to £40."
    rules.load_rows([row("Travel#2", corrected)])
    expected = [(meals.id, "cited"), (hotels.id, "retrieved")]
    assert [(each.id, each.reliance) for each in rules.view(OWNER).impact()] == expected
    assert [(each.id, each.reliance) for each in rules.watch("desk", since, playbook="helpdesk").manifests] == expected

    # The index still has the old words, and the model is given the new.
    assert "£40" in answer(rules, index, "evening meals paid").answer
    sync(rules, "desk", index, cursor)
    assert held(index) == RULES | {"Travel#2": corrected}
    assert len(rules.view(OWNER).impact()) == 2
    assert cli(tmp_path / "store", "verify", meals.id)["ok"]


def test_the_index_follows_grants_repeals_and_erasures(rules: Store, index: QdrantVectorStore) -> None:
    cursor = sync(rules, "desk", index)
    rules.grant("desk", "hr")
    cursor = sync(rules, "desk", index, cursor)
    assert "Pay#1" in held(index)
    assert "£9m" not in answer(rules, index, "bonus pool hotel", reader="visitor").answer

    rules.revoke("desk", "hr")
    rules.call("repeal", address="Travel", effective="2021-01-01")
    rules.call("erase", address="Leave#2", reason="asked")
    sync(rules, "desk", index, cursor)
    assert held(index) == {"Leave#1": RULES["Leave#1"]}


def test_without_an_index_it_uses_the_stores_own_search(rules: Store) -> None:
    with rules.view("desk").inquiry("helpdesk") as inquiry:
        [found] = asyncio.run(KnowableRetriever(inquiry=inquiry, top=1).ainvoke("hotel"))
        assert inquiry.seal("£180.").retrieved == [found.metadata["address"]] == ["Travel#1"]


def test_an_outdated_chunk_is_refused_and_a_failed_try_leaves_its_key_free(rules: Store) -> None:
    [old] = rules.view("desk").get("Travel#1")
    rules.load_rows([row("Travel#1", "Hotel nights are paid up to £200.")])
    with pytest.raises(InputError, match="stated hash"), rules.view("desk").inquiry("desk", key="q1") as inquiry:
        inquiry.read([{"address": old.address, "hash": old.hash}])

    with rules.view("desk").inquiry("desk", key="q1") as inquiry:
        inquiry.read(["Travel#1", "Travel#2"])
        citations = [{"address": "Travel#1", "quote": "up to £200"}]
        manifest = inquiry.seal("£200.", citations=citations)
        assert (manifest.disposition, manifest.cited) == ("ACCEPT", ["Travel#1"])
        assert inquiry.seal("£200.", citations=citations) == manifest


def test_the_manual_runs(rules: Store, index: QdrantVectorStore) -> None:
    model: RunnableLambda[Any, str] = RunnableLambda(lambda _: "Up to £35 [Travel#2].")
    names: dict[str, Any] = {"store": rules, "vectors": index, "model": model}
    for page in ("retrieval.md", "changes.md"):
        for block in re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / page).read_text("utf-8"), re.DOTALL):
            exec(block, names)  # noqa: S102
    assert names["manifest"].cited == ["Travel#2"]
    assert {address: passage.text for address, passage in names["copy"].items()} == RULES
