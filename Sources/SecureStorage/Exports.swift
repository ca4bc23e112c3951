// One import gives an embedder the error, secret, clock and slot types too.
@_exported import Formats
@_exported import KeyFile
@_exported import Primitives
@_exported import StorageEngine
