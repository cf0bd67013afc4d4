from facesketch.errors import FacesketchError


class GalleryError(FacesketchError):
    """A gallery is missing, damaged, busy or unwritable, or was indexed by another model."""
