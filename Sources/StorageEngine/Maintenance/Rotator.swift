import Primitives

/// What one call to rotate did.
package struct RotationOutcome: Sendable {
  package let generation: UInt32
  package let resealed: Int
  package let wasResumed: Bool
}

/// Encrypts every entity, page and secret again under a new master key, in ordinary commits.
struct Rotator {
  /// A batch ends after this many if another writer waits, which keeps that wait short.
  private static let shortestBatch: Int = 128

  private let handle: Handle
  private var resealed: Int = 0
  private var damaged: [Entity] = []

  private var database: Database { Database(handle: handle) }

  static func run(on handle: Handle, progress: ((Int) -> Void)?) throws -> RotationOutcome {
    handle.locks.maintenance.assertHeld()
    var rotator = Rotator(handle: handle)
    do { return try rotator.run(progress: progress) } catch let error as StoreError {
      throw StoreError(wrapping: error, message: "\(error.message) \(rotator.whatRemains)")
    }
  }

  private var whatRemains: String {
    let totals = handle.state.withLock { $0.view.ledger.totals }
    guard totals.isRotating else { return "The store is still under key generation \(totals.generation)." }
    return
      "The rotation to key generation \(totals.generation) is unfinished, and the old key is kept; rotating again resumes it."
  }

  private mutating func run(progress: ((Int) -> Void)?) throws -> RotationOutcome {
    let wasResumed = try database.write(begin)
    var position: Bytes? = []
    while let start = position {
      position = try database.write { try reseal(from: start, in: $0) }
      progress?(resealed)
    }
    try database.write { transaction in
      try resealSecrets(in: transaction)
      transaction.draft.resealsPages = true
      transaction.draft.needsCheckpoint = true
    }
    try handle.deadFiles.removeSpares()
    try Cleanup(handle).purge(alwaysSweeping: false)
    try requireNoDamage()
    return try database.write { transaction in
      let generation = transaction.totals.generation
      transaction.totals.oldestGeneration = generation
      try transaction.log(handle.configuration.layers.describe(.rotationCompleted(generation: generation)))
      return RotationOutcome(generation: generation, resealed: resealed, wasResumed: wasResumed)
    }
  }

  /// Ends as a checkpoint, so that the journal too is under the new key from here on. True if it resumes.
  private func begin(_ transaction: WriteTransaction) throws -> Bool {
    let keyFile = KeyFileChanges(transaction)
    let isKeyRetired = try keyFile.currentKeys().generations.last?.number != transaction.totals.generation
    if transaction.totals.isRotating && !isKeyRetired { return true }
    let generation = try keyFile.change { try $0.addGeneration() }
    transaction.totals.generation = generation
    transaction.draft.needsCheckpoint = true
    try transaction.log(handle.configuration.layers.describe(.rotationStarted(generation: generation)))
    return false
  }

  /// One batch. Returns the catalog key to go on from, or nil at the end.
  private mutating func reseal(from start: Bytes, in transaction: WriteTransaction) throws -> Bytes? {
    let generation = transaction.totals.generation
    let batch = try transaction.catalog.allEntities(from: start).nextBatch(
      limit: handle.tuning.rotationBatchCount)
    let due = batch.filter { $0.entry.generation != generation }
    for first in stride(from: 0, to: due.count, by: Self.shortestBatch) {
      if first > 0, try handle.locks.transaction.isAwaited() { return due[first].address.catalogKey }
      let part = Array(due[first...].prefix(Self.shortestBatch))
      let files = try transaction.base.mapDocuments(of: part) {
        [entities = handle.entities] entity, document in
        let envelope = Envelope(
          address: entity.address, revision: entity.entry.revision, modified: entity.entry.modified)
        return Result {
          try document.withUnsafeBytes { try entities.seal($0, in: envelope, generation: generation) }
        }
      }
      for (entity, file) in zip(part, files) {
        do {
          let sealed = try file.get().get()
          try transaction.allOrNothing { transaction.draft.replace(entity, at: entity.address, with: sealed) }
          resealed += 1
        } catch  where error.has(.recordDamaged) {
          damaged.append(entity)
        }
      }
    }
    return batch.last.map { $0.address.catalogKey + [0] }
  }

  private mutating func resealSecrets(in transaction: WriteTransaction) throws {
    for secret in handle.configuration.layers.secrets {
      do {
        try secret.read(from: transaction, in: database).map { try secret.write($0, in: transaction) }
      } catch  where error.has(.recordDamaged) {
        guard !damaged.contains(where: { $0.address == secret.address }),
          let entity = try transaction.catalog.entity(at: secret.address)
        else { continue }
        damaged.append(entity)
      }
    }
  }

  private func requireNoDamage() throws {
    guard let first = damaged.first else { return }
    let names = damaged.prefix(10).map { handle.kinds.label(of: $0.address) }.joined(separator: ", ")
    let more = damaged.count > 10 ? " and \(damaged.count - 10) more" : ""
    throw StoreError(
      .recordDamaged, "Everything was re-encrypted except the damaged \(names)\(more).",
      hint:
        "Put the files back from a copy, or drop them in a repair; then rotate again.",
      remedies: [.dropDamaged],
      key: first.address.subject)
  }
}
