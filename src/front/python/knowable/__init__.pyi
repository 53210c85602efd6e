from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from types import TracebackType
from typing import Any, Final, Literal, TypeAlias, final

__all__ = [
    "OWNER",
    "Affected",
    "Change",
    "Changes",
    "Check",
    "DamagedError",
    "Error",
    "Hit",
    "InputError",
    "Inquiry",
    "Loaded",
    "Manifest",
    "Owner",
    "Passage",
    "PassageChange",
    "Playbook",
    "Prompt",
    "Replay",
    "Store",
    "Tool",
    "UnavailableError",
    "UnsupportedError",
    "Verdict",
    "View",
    "Watched",
    "__version__",
    "_main",
]

_Time: TypeAlias = date | datetime | str
_Path: TypeAlias = str | PathLike[str]
_Fields: TypeAlias = Mapping[str, object]
_Model: TypeAlias = Callable[[Prompt], _Fields | str]
_Disposition: TypeAlias = Literal["ACCEPT", "REVISE", "GATHER_EVIDENCE", "ABSTAIN", "ESCALATE", "REJECT"]

__version__: Final[str]
OWNER: Final[Owner]

def _main() -> int: ...

class Error(Exception):
    hint: str | None

class InputError(Error): ...
class DamagedError(Error): ...
class UnavailableError(Error): ...
class UnsupportedError(Error): ...

@final
class Owner: ...

@final
class Store:
    def __new__(cls, path: _Path, *, config: _Path | None = None) -> Store: ...
    def load(
        self,
        *files: _Path,
        source: str | None = None,
        effective: _Time | None = None,
        valid_to: _Time | None = None,
        edition: str | None = None,
        published: _Time | None = None,
        labels: Sequence[str] = ...,
        partial: bool = False,
        replace: bool = False,
        format: str | None = None,
        id_column: str | None = None,
        text_column: str | None = None,
        whole_table: bool = False,
        sheet: str | None = None,
        overrides: str | None = None,
        accept_outline: bool = False,
        xml_mapping: str | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        exclusive_end: bool = False,
        zone: str | None = None,
        dry_run: bool = False,
        outline_page: bool = False,
        diff: bool = False,
        note: str | None = None,
        key: str | None = None,
    ) -> Loaded: ...
    def load_rows(self, rows: Iterable[_Fields], *, note: str | None = None, key: str | None = None) -> Loaded: ...
    def amend(self, *files: _Path, **arguments: Any) -> dict[str, Any]: ...
    def commence(self, *addresses: str, table: _Path | None = None, **arguments: Any) -> dict[str, Any]: ...
    def grant(self, reader: str, *labels: str) -> int: ...
    def revoke(self, reader: str, *labels: str) -> int: ...
    def restrict(self, address: str, *labels: str) -> int: ...
    def view(
        self,
        reader: str | Owner,
        *,
        valid: _Time | None = None,
        known: _Time | None = None,
        recorded: _Time | None = None,
        at_commit: int | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
    ) -> View: ...
    def changes(
        self,
        reader: str | Owner,
        cursor: str | None = None,
        *,
        since: int | None = None,
        address: str | None = None,
        valid: _Time | None = None,
        limit: int | None = None,
        wait: float | None = None,
    ) -> Changes: ...
    def watch(
        self,
        reader: str | Owner,
        since: int | None = None,
        *,
        address: str | None = None,
        playbook: str | None = None,
        wait: float | None = None,
    ) -> Watched: ...
    def call(self, operation: str, /, **arguments: object) -> dict[str, Any]: ...

@final
class View:
    @property
    def commit(self) -> int: ...
    def get(self, citation: str, *, valid: _Time | None = None) -> list[Passage]: ...
    def origins(self, citation: str, *, valid: _Time | None = None) -> list[dict[str, Any]]: ...
    def context(self, citation: str, *, valid: _Time | None = None) -> list[dict[str, Any]]: ...
    def search(
        self,
        query: str,
        *,
        top: int = 10,
        source: str | None = None,
        where: _Fields | None = None,
        valid: _Time | None = None,
        words: bool = False,
        vector: list[float] | None = None,
    ) -> list[Hit]: ...
    def inquiry(self, name: str, input: _Fields | None = None, *, key: str | None = None) -> Inquiry: ...
    def run(
        self,
        playbook: Playbook,
        input: _Fields | None = None,
        *,
        tools: Sequence[Tool | Callable[..., object]] = ...,
        proposal: _Fields | None = None,
        proposer: _Model | None = None,
        samples: int = 1,
        judge: _Model | None = None,
        explainer: _Model | None = None,
        key: str | None = None,
    ) -> Manifest: ...
    def manifest(self, id: str) -> Manifest: ...
    def replay(self, id: str) -> Replay: ...
    def impact(
        self, address: str | None = None, *, commit: int | None = None, open: bool = False
    ) -> list[Affected]: ...
    def call(self, operation: str, /, **arguments: object) -> dict[str, Any]: ...

@final
class Inquiry:
    @property
    def manifest(self) -> Manifest | None: ...
    def get(self, citation: str, *, valid: _Time | None = None, hash: str | None = None) -> list[Passage]: ...
    def read(
        self, addresses: Sequence[str | _Fields], *, alone: bool = False, valid: _Time | None = None
    ) -> list[list[Passage]]: ...
    def search(
        self,
        query: str,
        *,
        top: int = 10,
        source: str | None = None,
        where: _Fields | None = None,
        valid: _Time | None = None,
        words: bool = False,
        vector: list[float] | None = None,
    ) -> list[Hit]: ...
    def seal(
        self,
        answer: str,
        *,
        disposition: _Disposition = "ACCEPT",
        decision: str | None = None,
        values: _Fields | None = None,
        checks: Mapping[str, bool] | None = None,
        citations: Sequence[str | _Fields] = ...,
        key: str | None = None,
    ) -> Manifest: ...
    def __enter__(self) -> Inquiry: ...
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None, /
    ) -> None: ...

@final
class Playbook:
    def __new__(cls, text: str) -> Playbook: ...
    @staticmethod
    def read(path: _Path) -> Playbook: ...
    @property
    def name(self) -> str: ...

@final
class Tool:
    def __new__(
        cls,
        function: Callable[..., object],
        *,
        name: str | None = None,
        version: str | None = None,
        effect: str | None = None,
        arguments: _Fields | None = None,
        result: _Fields | None = None,
        timeout: float | None = None,
        key_argument: str | None = None,
    ) -> Tool: ...

@final
class Passage:
    address: Final[str]
    text: Final[str | None]
    data: Final[Any]
    edition: Final[str | None]
    valid_from: Final[datetime]
    valid_to: Final[datetime | None]
    published: Final[datetime]
    recorded: Final[datetime]
    commit: Final[int]
    hash: Final[str]
    parent: Final[str | None]
    labels: Final[list[str]]
    derived_from: Final[list[dict[str, str]]]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Hit:
    address: Final[str]
    text: Final[str | None]
    score: Final[float]
    snippet: Final[str]
    headings: Final[list[str]]
    lead_in: Final[str | None]
    passage: Final[Passage]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Loaded:
    commit: Final[int]
    written: Final[bool]
    added: Final[int]
    changed: Final[int]
    removed: Final[int]
    skipped: Final[int]
    affected: Final[int | None]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Check:
    id: Final[str]
    passed: Final[bool]
    status: Final[str]
    detail: Final[str]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Manifest:
    id: Final[str]
    fingerprint: Final[str]
    playbook: Final[str]
    input: Final[dict[str, Any]]
    declared: Final[bool]
    disposition: Final[_Disposition]
    decision: Final[str | None]
    answer: Final[str]
    values: Final[dict[str, Any]]
    checks: Final[list[Check]]
    cited: Final[list[str]]
    retrieved: Final[list[str]]
    effects: Final[list[str]]
    valid: Final[datetime]
    recorded: Final[datetime]
    commit: Final[int]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Verdict:
    answer: Final[str | None]
    effects: Final[list[str]]
    disposition: Final[_Disposition | None]
    decision: Final[str | None]
    values: Final[dict[str, Any]]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Change:
    address: Final[str]
    how: Final[str]
    reliance: Final[Literal["cited", "retrieved"] | None]
    valid: Final[datetime]
    path: Final[list[str]]
    before: Final[Passage | None]
    after: Final[Passage | None]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Affected:
    id: Final[str]
    playbook: Final[str]
    input: Final[Any]
    decided: Final[datetime]
    how: Final[str]
    reliance: Final[Literal["cited", "retrieved"] | None]
    outcome: Final[Literal["changed", "needs_review", "same"]]
    why: Final[str | None]
    knowable_then: Final[bool]
    before: Final[Verdict]
    after: Final[Verdict]
    changes: Final[list[Change]]
    open: Final[bool]
    standing: Final[Literal["stands", "waiting", "resolved", "superseded", "withdrawn"]]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class PassageChange:
    kind: Final[Literal["started", "changed", "ended", "erased"]]
    address: Final[str]
    passage: Final[Passage | None]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Changes:
    changes: Final[list[PassageChange]]
    cursor: Final[str]
    more: Final[bool]
    at_commit: Final[int]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Watched:
    manifests: Final[list[Affected]]
    at_commit: Final[int]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Replay:
    ok: Final[bool]
    failures: Final[list[str]]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Prompt:
    system: Final[str]
    user: Final[str]
    schema: Final[dict[str, Any]]
    sample: Final[int | None]
    time_left: Final[float | None]
    def to_json(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
