"""LangChain: a vector store kept in step with the change feed, and a retriever that reads on the record."""

import json
import uuid
from datetime import date, datetime

from . import InputError, Inquiry, Owner, Passage, Store

try:
    from langchain_core.callbacks import CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.vectorstores import VectorStore
except ImportError as error:
    raise ImportError("knowable.langchain needs LangChain: pip install 'knowable[langchain]'") from error

__all__ = ["KnowableRetriever", "document", "document_id", "sync"]


def document_id(address: str) -> str:
    """The id of the document at an address. It is a UUID, since some databases take nothing else."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"knowable:{address}"))


def document(passage: Passage) -> Document:
    """A passage's text, or else its data as JSON, with its `address`, `source` and `hash` as metadata."""
    content = passage.text or ""
    if not content and passage.data is not None:
        content = json.dumps(passage.data, default=str, ensure_ascii=False)
    metadata = {"address": passage.address, "source": passage.address.partition("#")[0], "hash": passage.hash}
    return Document(id=document_id(passage.address), page_content=content, metadata=metadata)


def sync(
    store: Store,
    reader: str | Owner,
    index: VectorStore,
    cursor: str | None = None,
    *,
    address: str | None = None,
    valid: date | datetime | str | None = None,
    wait: float | None = None,
) -> str:
    """Brings `index` up to date with what `reader` may see, and returns the cursor for the next call.

    Without a cursor the index is taken to be empty. With `wait`, it waits up to that many seconds for a change.
    """
    while True:
        page = store.changes(reader, cursor, address=address, valid=valid, wait=wait)
        # Not every database replaces a document that is added again.
        outdated = [document_id(change.address) for change in page.changes if change.kind != "started"]
        if outdated:
            index.delete(list(dict.fromkeys(outdated)))
        documents = [document(change.passage) for change in page.changes if change.passage]
        documents = [each for each in documents if each.page_content]
        if documents:
            index.add_documents(documents, ids=[each.id for each in documents])
        cursor = page.cursor
        if not page.more:
            return cursor


class KnowableRetriever(BaseRetriever):
    """Retrieves through an inquiry, so that a correction finds the answer that is sealed on it.

    With a `retriever` of your own, whose documents have an `address` in their metadata, that only chooses the
    addresses. Each is read from the store, so the model is never given text that is outdated or forbidden.
    Without one, the store's own search gives the `top` best passages.
    """

    inquiry: Inquiry
    retriever: BaseRetriever | None = None
    top: int = 4

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        if self.retriever is None:
            return [document(hit.passage) for hit in self.inquiry.search(query, top=self.top)]
        hits = self.retriever.invoke(query, {"callbacks": run_manager.get_child()})
        addresses = list(dict.fromkeys(_address(hit) for hit in hits))
        read = dict(zip(addresses, self.inquiry.read(addresses, alone=True), strict=True))
        documents: dict[tuple[str, str], Document] = {}
        for hit in hits:
            for passage in read[_address(hit)]:
                checked = _checked(hit, passage)
                documents.setdefault((passage.address, checked.page_content), checked)
        return list(documents.values())


def _address(hit: Document) -> str:
    address = hit.metadata.get("address")
    if not isinstance(address, str):
        raise InputError("a retrieved document has no `address` in its metadata")
    return address


def _checked(hit: Document, passage: Passage) -> Document:
    """The hit, if it is the passage in force or a piece of it. Otherwise the whole of that passage."""
    current = document(passage)
    # Old words can stand within new ones that reverse them, so the hash must agree too.
    if hit.metadata.get("hash") == passage.hash and hit.page_content in current.page_content:
        return Document(
            id=hit.id or current.id, page_content=hit.page_content, metadata=hit.metadata | current.metadata
        )
    return current
