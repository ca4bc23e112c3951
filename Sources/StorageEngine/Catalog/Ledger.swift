import Primitives

/// The figures that only a transaction changes.
package struct Totals: Sendable, Equatable {
  /// The generation that new files are encrypted with.
  package internal(set) var generation: UInt32
  /// The oldest generation that a file may still need. It lags only during a rotation.
  package internal(set) var oldestGeneration: UInt32
  /// The key file's serial when this store last changed it.
  package internal(set) var keySerial: UInt64
  /// Revisions are counted store-wide, so none is used twice even after a delete.
  package internal(set) var lastRevision: UInt64 = 0
  /// Changes whenever a `setting` entity does, so that what was read from them can be cached.
  package internal(set) var settingsTag: UInt64 = 0
  package internal(set) var recordCount: Int64 = 0
  package internal(set) var recordBytes: Int64 = 0

  package var isRotating: Bool { oldestGeneration < generation }
}

/// The state of the store after a commit, beside its catalog. Every frame and head holds it whole.
struct Ledger: Sendable, Equatable {
  static let maximumWitnesses: Int = 32

  /// The last commit that was made beside an anchor.
  struct Witness: Sendable, Equatable {
    let anchor: UInt64
    let commit: UInt64
  }

  var commit: UInt64 = 0
  /// Depends on every commit so far.
  var chain: Bytes = Bytes(repeating: 0, count: SHA256.length)
  /// The sequence number of the newest audit entry.
  var auditSequence: UInt64 = 0
  /// Bytes of entities sealed under the current generation.
  var sealedBytes: UInt64 = 0
  var totals: Totals
  /// Newest first. They show a copy that went its own way elsewhere, even one with more commits.
  var witnesses: [Witness] = []

  func lastCommit(beside anchor: UInt64) -> UInt64? { witnesses.first { $0.anchor == anchor }?.commit }

  /// Counts one more commit. The caller extends the chain.
  mutating func advance(to totals: Totals, sealing byteCount: Int, beside anchor: UInt64) {
    commit &+= 1
    sealedBytes = (totals.generation == self.totals.generation ? sealedBytes : 0) &+ UInt64(byteCount)
    self.totals = totals
    witnesses =
      [Witness(anchor: anchor, commit: commit)]
      + witnesses.filter { $0.anchor != anchor }.prefix(Self.maximumWitnesses - 1)
  }

  mutating func extendChain(with link: Bytes) { chain = SHA256.hash(chain, link) }
}

extension Ledger {
  init(from reader: inout ByteReader) throws {
    commit = try reader.integer()
    chain = try reader.bytes(SHA256.length)
    auditSequence = try reader.integer()
    sealedBytes = try reader.integer()
    totals = Totals(
      generation: try reader.integer(), oldestGeneration: try reader.integer(),
      keySerial: try reader.integer(),
      lastRevision: try reader.integer(), settingsTag: try reader.integer(),
      recordCount: try reader.integer(), recordBytes: try reader.integer())
    witnesses = try (0..<reader.integer(UInt8.self)).map { _ in
      Witness(anchor: try reader.integer(), commit: try reader.integer())
    }
  }

  func encode(into bytes: inout Bytes) {
    bytes.append(integer: commit)
    bytes.append(contentsOf: chain)
    bytes.append(integer: auditSequence)
    bytes.append(integer: sealedBytes)
    bytes.append(integer: totals.generation)
    bytes.append(integer: totals.oldestGeneration)
    bytes.append(integer: totals.keySerial)
    bytes.append(integer: totals.lastRevision)
    bytes.append(integer: totals.settingsTag)
    bytes.append(integer: totals.recordCount)
    bytes.append(integer: totals.recordBytes)
    bytes.append(UInt8(clamping: witnesses.count))
    for witness in witnesses {
      bytes.append(integer: witness.anchor)
      bytes.append(integer: witness.commit)
    }
  }
}
