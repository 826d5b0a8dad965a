"""The second stage of matching, which alone needs NumPy and the encoder."""

import threading

from app.catalog.outlines import Outlined
from app.matching.overlap import phrasing_of
from app.matching.retrieval.encoder import Encoder, EncoderSource, EncoderUnavailable, StillDownloading
from app.matching.retrieval.examples import ExampleIndex, Neighbour, is_look_alike
from app.settings import Settings

_DOWNLOAD_PATIENCE_SECONDS = 8.0
_WITHOUT_ENCODER = "The sentence encoder {state}, so known issues were matched by their patterns and wording alone."


class Retriever:
    """Holds the encoder, and the index of the catalog that it was last given. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._cache_dir = settings.cache_dir
        self._source = None if settings.encoder == "off" else EncoderSource(settings.encoder)
        self._index: tuple[Outlined, ExampleIndex] | None = None
        self._lock = threading.Lock()

    def neighbours(self, catalog: Outlined, message: str) -> tuple[list[Neighbour], tuple[str, ...]]:
        """Return the closest entries that do not call the message a look-alike, and notes on what was lacking."""
        encoder, notes = self._encoder_if_ready()
        nearest = self._examples(catalog).nearest(message, encoder)
        template = phrasing_of(message).template
        return [each for each in nearest if not is_look_alike(each.example.issue, template)], notes

    def prepare(self, catalog: Outlined) -> str | None:
        """Build the index, waiting for any download. Return why the encoder does not work, if it is on."""
        index = self._examples(catalog)
        try:
            if self._source:
                index.embed(self._source.get())
        except EncoderUnavailable as error:
            return str(error)
        return None

    def _examples(self, catalog: Outlined) -> ExampleIndex:
        with self._lock:
            if self._index is None or self._index[0] is not catalog:
                self._index = catalog, ExampleIndex(catalog, self._cache_dir)
            return self._index[1]

    def _encoder_if_ready(self) -> tuple[Encoder | None, tuple[str, ...]]:
        # Notes are public, so they leave the cause, which may name paths and hosts, to `prepare`.
        try:
            return self._source.get(_DOWNLOAD_PATIENCE_SECONDS) if self._source else None, ()
        except StillDownloading:
            return None, (_WITHOUT_ENCODER.format(state="is still downloading"),)
        except EncoderUnavailable:
            return None, (_WITHOUT_ENCODER.format(state="is not available (`reprobot doctor` says why)"),)
