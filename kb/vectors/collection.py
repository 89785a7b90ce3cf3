"""One embedder together with the vectors that it made."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kb.embedded_text import embedded_text, summary
from kb.models.library import ModelLibrary
from kb.types import Passage
from kb.vectors.store import VectorStore

if TYPE_CHECKING:
    from kb.models.endpoint import Endpoint
    from kb.models.runtime import Embedder

_WORTH_A_GPU = 5000


@dataclass(frozen=True)
class VectorCollection:
    store: VectorStore
    library: ModelLibrary
    model: str
    multilingual: bool  # holds prose whole, and of code only a line for each definition
    endpoint: Endpoint | None = None  # embeds in place of the model

    @property
    def name(self) -> str:
        return self.store.collection(f"{self.endpoint.name if self.endpoint else self.model}\n{self.multilingual}")

    def embedder(self, texts: int = 1) -> Embedder | Endpoint:
        """The quickest for so many texts."""
        local = self.library.bulk_embedder if texts > _WORTH_A_GPU else self.library.embedder
        return self.endpoint or local(self.model)

    def text_of(self, passage: Passage) -> str:
        return (summary if self.multilingual else embedded_text)(passage.source, passage.chunk)
