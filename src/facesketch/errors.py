"""The exceptions that the library raises. Each message is one line, fit to show to a user."""


class FacesketchError(Exception):
    """The base of every error below."""


class ImageError(FacesketchError):
    """A picture is missing, unreadable, too large or in a form that is not accepted."""


class TooManyPixelsError(ImageError):
    """A picture is past the limit of pixels."""


class NoFaceError(FacesketchError):
    """A picture has no face, or not the one asked for."""


class StyleError(FacesketchError):
    """A style is missing or damaged, cannot be built, or lacks what a method needs."""


class SettingError(FacesketchError, ValueError):
    """A method, setting or option is unknown or out of range."""


class ModelError(FacesketchError):
    """A pretrained file could not be fetched or stored."""


class OutputError(FacesketchError):
    """A file could not be written, or writing it would destroy another."""


class GalleryError(FacesketchError):
    """A gallery is missing, damaged, busy or unwritable, or was indexed by another model."""


class ClusterError(FacesketchError):
    """A cluster cannot be started or reached, or was lost."""


class MissingExtraError(FacesketchError):
    """A feature needs an extra that is not installed."""
