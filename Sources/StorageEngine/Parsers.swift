import Primitives

/// Lets the fuzz targets reach the parsers. Each gives nil if it refuses the bytes, and else encodes them again.
package enum Parsers {
  package static func frame(_ bytes: Bytes) -> Bytes? { try? Frame(decoding: bytes).encoded }
  package static func page(_ bytes: Bytes) -> Bytes? { try? Page(decoding: bytes).encoded }
}
