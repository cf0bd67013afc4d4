"""Faces that lack an embedding: those of version 0.1, and those added without dlib's network."""

from itertools import batched

from facesketch.errors import GalleryError, ImageError
from facesketch.gallery import identity, indexing
from facesketch.gallery.store import Store
from facesketch.runtime import progress

_BATCH = 32  # faces in one transaction


def readiness(store: Store) -> tuple[bool, list[str]]:
    """Whether identities can be compared, and what to tell the user."""
    if note := identity.lack():
        return False, [note]
    faces, (embedded, from_thumbnails) = store.count_faces(), store.count_embeddings(identity.name())
    if embedded < faces:
        cause = (
            f"{faces - embedded:,} faces lack embeddings, which could not be stored; search a writable copy"
        )
        return False, [f"{identity.WITHOUT}: {cause}"]
    note = (
        f"{from_thumbnails:,} of the {faces:,} faces are known only from small thumbnails. After "
        "`facesketch gallery reindex`, which needs the photos, a search finds people more often."
    )
    return True, [note] if from_thumbnails else []


def embed_thumbnails(store: Store) -> None:
    if store.count_embeddings(identity.name())[0] == store.count_faces():
        return
    keys = store.unembedded(identity.name())
    for batch in progress.track(list(batched(keys, _BATCH, strict=False)), "Upgrading the gallery"):
        thumbnails = {key: store.thumbnail(key) for key in batch}
        try:
            embeddings = {key: indexing.embed_thumbnail(jpeg) for key, jpeg in thumbnails.items() if jpeg}
        except ImageError as error:
            raise GalleryError("a thumbnail in the gallery is damaged; `gallery reindex` mends it") from error
        with store.writing():
            for key, embedding in embeddings.items():
                if store.thumbnail(key) == thumbnails[key]:  # another process may have replaced the face
                    store.embed(key, identity.name(), embedding, from_thumbnail=True)
