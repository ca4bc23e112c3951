/// Bytes that arrive in order: a file, a pipe, or a layer that decodes another source.
package protocol ByteSource: AnyObject {
  /// Fills the start of a buffer that is not empty, and returns how much. Zero means the end.
  func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int
}

/// Somewhere to send bytes in order.
package protocol ByteSink: AnyObject {
  func write(_ bytes: UnsafeRawBufferPointer) throws
}

extension ByteSink {
  package func write(_ bytes: Bytes) throws { try bytes.withUnsafeBytes { try write($0) } }
}

package final class MemorySource: ByteSource {
  private let bytes: Bytes
  private let pieceLength: Int
  private var offset: Int = 0

  /// A small `pieceLength` behaves like a slow pipe.
  package init(_ bytes: Bytes, pieceLength: Int = .max) {
    self.bytes = bytes
    self.pieceLength = pieceLength
  }

  package func read(into buffer: UnsafeMutableRawBufferPointer) -> Int {
    let count = min(buffer.count, pieceLength, bytes.count - offset)
    bytes.withUnsafeBytes {
      buffer.copyMemory(from: UnsafeRawBufferPointer(rebasing: $0[offset..<offset + count]))
    }
    offset += count
    return count
  }
}

/// Hands each piece to a closure.
package final class ClosureSink: ByteSink {
  private let body: (UnsafeRawBufferPointer) throws -> Void

  package init(_ body: @escaping (UnsafeRawBufferPointer) throws -> Void) { self.body = body }

  package func write(_ bytes: UnsafeRawBufferPointer) throws { try body(bytes) }
}
