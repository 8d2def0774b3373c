"""One request to an embeddings endpoint. Like any other, it is sent by the gate."""

from collections.abc import Sequence
from typing import Annotated

import httpx
from pydantic import BaseModel, Field, ValidationError

from insight_core.base.errors import Unanswered
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.llm.completions import ReportedUsage
from insight_core.llm.failures import Complaint, failure
from insight_core.llm.transport import post

# A vector's length must not overflow the 32-bit floats that it is kept in.
_Coordinate = Annotated[float, Field(ge=-1e12, le=1e12, allow_inf_nan=False)]


class _Item(BaseModel):
    index: int = 0
    embedding: list[_Coordinate] = Field(min_length=1)


class Embeddings(BaseModel):
    data: list[_Item]
    usage: ReportedUsage = None

    @property
    def vectors(self) -> list[list[float]]:
        return [item.embedding for item in sorted(self.data, key=lambda item: item.index)]


async def request_embeddings(
    http: httpx.AsyncClient, settings: EmbedderSettings, texts: Sequence[str]
) -> Embeddings:
    response, body = await post(
        http, settings, "/embeddings", {"model": settings.model, "input": list(texts)}
    )
    if not response.is_success:
        raise failure(Complaint.read(response, body), "embedder", "embedder")
    try:
        answer = Embeddings.model_validate_json(body)
    except ValidationError:
        raise Unanswered("the endpoint did not answer with embeddings") from None
    if len(answer.data) != len(texts) or len({len(item.embedding) for item in answer.data}) != 1:
        raise Unanswered("the endpoint did not answer with one vector of the same size for each text")
    return answer
