import Primitives

/// One append to the journal: the commits that were fsynced together.
struct Frame: Sendable, Equatable {
  /// The state after this frame, but with the chain as it was before, which links the two.
  var ledger: Ledger
  var changes: [Item] = []
  /// The new files, so that one fsync of the journal makes them durable.
  var copies: [SealedFile] = []

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(copies.reduce(1024) { $0 + $1.bytes.count + 1024 })
    ledger.encode(into: &bytes)
    bytes.append(integer: UInt32(clamping: changes.count))
    for change in changes {
      bytes.append(counted: change.key)
      bytes.append(counted: change.value)
    }
    bytes.append(integer: UInt32(clamping: copies.count))
    for copy in copies {
      bytes.append(copy.id)
      bytes.append(counted: copy.bytes)
    }
    return bytes
  }
}

extension Frame {
  /// Padding may follow the frame.
  init(decoding bytes: Bytes) throws {
    var reader = ByteReader(bytes)
    self.init(ledger: try Ledger(from: &reader))
    for _ in 0..<(try reader.integer(UInt32.self)) {
      let change = Item(key: try reader.counted(), value: try reader.counted())
      guard (1...Int(UInt16.max)).contains(change.key.count) else { throw ByteReader.Malformed() }
      changes.append(change)
    }
    for _ in 0..<(try reader.integer(UInt32.self)) {
      copies.append(SealedFile(id: try FileID(from: &reader), bytes: try reader.counted()))
    }
  }
}
