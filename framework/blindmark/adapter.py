"""What a package implements to attach a pipeline or a web."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from blindmark import plugins
from blindmark.addresses import Addresses
from blindmark.environment import Environment
from blindmark.errors import SettingError, suggest
from blindmark.models.base import Model
from blindmark.models.pipeline import PipelineSpec
from blindmark.models.rules import FieldRules
from blindmark.models.web import WebSpec
from blindmark.protocol import Hit, Page, Task, TransportError, WebError


class PipelineFailure(Exception):
    """The pipeline failed on this case. The message is the whole story, so no traceback is added."""


class Restart(TransportError):
    """The case was lost through no fault of its own, so it runs again whatever `retries` says."""


@dataclass(frozen=True)
class Setup:
    """All that an adapter is told. It holds no value of any record."""

    pipeline: PipelineSpec
    rules: FieldRules
    statuses: frozenset[str]
    cases: Collection[str] = ()


class Worker(ABC):
    """Answers one task at a time, always called from the same thread."""

    @abstractmethod
    def ask(self, task: Task, request: Any) -> Any:
        """The pipeline's reply. `request` is what the spec says to send in place of the task, or None."""

    def abort(self) -> None:  # noqa: B027
        """End the work in flight at once. Called from another thread; the worker isn't asked again."""

    def close(self) -> None:  # noqa: B027
        """Release what the worker holds, after its last task."""


class Adapter(ABC):
    """Reaches one kind of pipeline. The constructor raises SettingError for settings that can't work."""

    needs: ClassVar[tuple[str, ...]] = ()
    """The keys of `[pipeline]` that must be set."""
    takes: ClassVar[tuple[str, ...]] = ()
    """Its other keys, beside those that all adapters share."""
    options: ClassVar[type[Model] | None] = None
    """The model that `pipeline.options` is checked against."""
    recorded: ClassVar[bool] = False
    """Whether its answers were given earlier, out of the blindfold's reach. They come already mapped."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @classmethod
    def resolve(cls, pipeline: PipelineSpec) -> PipelineSpec:
        """The settings to run with. A preset returns those of the adapter that it stands for."""
        return pipeline

    @abstractmethod
    def worker(self) -> Worker: ...

    def close(self) -> None:  # noqa: B027
        """Release what the adapter holds."""


def adapter_class(name: str) -> type[Adapter]:
    if name not in (installed := plugins.names(plugins.ADAPTERS)):
        raise SettingError(("pipeline", "adapter"), f'unknown adapter "{name}"', suggest(name, installed))
    found: type[Adapter] = plugins.load(plugins.ADAPTERS, name)
    return found


class Found(NamedTuple):
    """A search hit, with its whole page where that is at hand for the guard to judge."""

    hit: Hit
    page: Page | None


class SnapshotMiss(WebError):
    """A replayed web doesn't hold the request, and the spec says not to go live."""


class Backend(ABC):
    """A web with no blindfold on it. Only the gateway talks to it, from many threads."""

    identity: str
    """Equal for equal webs, for the signature: "corpus.DIGEST", "snapshot.DIGEST" or "live.DIGEST"."""

    @abstractmethod
    def __init__(self, web: WebSpec, addresses: Addresses, environment: Environment) -> None: ...

    @abstractmethod
    def search(self, query: str, limit: int, misses: list[str]) -> Iterator[Found]:
        """Hits, best first, going on past `limit` for as long as they are drawn. Raises WebError.

        Each request that a replayed web doesn't hold is added to `misses`.
        """

    @abstractmethod
    def fetch(self, url: str, misses: list[str]) -> Page | None:
        """The page, or None for one that can't be had for any reason but a SnapshotMiss."""

    def close(self) -> None:  # noqa: B027
        """Release files and connections."""
