import Foundation

/// What a rotation did.
public struct Rotation: Sendable {
  /// The generation that the store is sealed under now.
  public let keyGeneration: Int
  /// How many entities this call sealed again.
  public let resealed: Int
  /// Whether it continued a rotation that had been interrupted.
  public let wasResumed: Bool
}

extension SecureStore {
  /// Makes a new master key and seals every file again, while the store stays in use. If it is
  /// interrupted, calling it again resumes it, or starts over with yet another key if a slot was removed
  /// or a passphrase changed meanwhile. Revisions do not change.
  ///
  /// Over a damaged entity it finishes the rest, keeps the old key, and throws an error that names it.
  /// The old key stays in the key file until `forgetRetiredKeys()`.
  @discardableResult
  public func rotate(progress: ProgressHandler? = nil) throws -> Rotation {
    let engine = try engine()
    try engine.requireWritable()
    return try engine.locks.maintenance.withLock(until: engine.deadline) {
      var rotator = Rotator(engine: engine, progress: progress)
      do { return try rotator.run() } catch let error as StoreError {
        throw StoreError(
          error.code, "\(error.message) \(rotator.remainder)", hint: error.hint, key: error.key,
          systemCode: error.systemCode)
      }
    }
  }
}

private struct Rotator {
  /// A batch ends after this many if another writer waits, which keeps that wait short.
  private static let shortestBatch: Int = 128

  let engine: Engine
  let progress: ProgressHandler?
  private var resealed: Int = 0
  private var damaged: [Entity] = []

  init(engine: Engine, progress: ProgressHandler?) {
    self.engine = engine
    self.progress = progress
  }

  /// What a failure leaves.
  var remainder: String {
    let totals = engine.state.withLock { $0.view.ledger.totals }
    guard totals.isRotating else { return "The store is still under key generation \(totals.generation)." }
    return
      "The rotation to key generation \(totals.generation) is unfinished, and the old key is kept; rotating again resumes it."
  }

  mutating func run() throws -> Rotation {
    let wasResumed = try engine.transact(begin)
    var position: Bytes? = []
    while let start = position {
      position = try engine.transact { try reseal(from: start, in: $0) }
      progress?(resealed, nil)
    }
    try engine.transact { workspace in
      workspace.draft.resealsPages = true
      workspace.draft.needsCheckpoint = true
    }
    try engine.deadFiles.removeSpares()
    try engine.purge(alwaysSweeping: false)
    if let first = damaged.first {
      let names = damaged.prefix(10).map(\.address.label).joined(separator: ", ")
      throw StoreError(
        .recordDamaged,
        "Everything was sealed again but the damaged \(names)\(damaged.count > 10 ? " and \(damaged.count - 10) more" : "").",
        hint:
          "Put the files back from a copy, or drop them with `secstore repair --drop KEY`; then rotate again.",
        key: first.address.key)
    }
    return try engine.transact { workspace in
      let generation = workspace.totals.generation
      try workspace.resealDeviceSeed()
      workspace.totals.oldestGeneration = generation
      try workspace.log(AuditEvent(.rotationCompleted, details: ["keyGeneration": String(generation)]))
      return Rotation(keyGeneration: Int(generation), resealed: resealed, wasResumed: wasResumed)
    }
  }

  /// Ends as a checkpoint, so that the journal too is under the new key from here on.
  private func begin(_ workspace: Workspace) throws -> Bool {
    let isKeyRetired = try workspace.currentKeys().generations.last?.number != workspace.totals.generation
    if workspace.totals.isRotating && !isKeyRetired { return true }
    workspace.totals.generation = try workspace.changeKeyFile { try $0.addGeneration() }
    workspace.draft.needsCheckpoint = true
    try workspace.log(
      AuditEvent(.rotationStarted, details: ["keyGeneration": String(workspace.totals.generation)]))
    return false
  }

  /// One batch. Returns the catalog key to go on from, or nil at the end.
  private mutating func reseal(from start: Bytes, in workspace: Workspace) throws -> Bytes? {
    let generation = workspace.totals.generation
    let batch = try Snapshot.nextBatch(
      from: workspace.catalog.allEntities(from: start), limit: engine.tuning.rotationBatchCount)
    for (index, entity) in batch.enumerated() where entity.entry.generation != generation {
      if index > 0, index.isMultiple(of: Self.shortestBatch), try engine.locks.transaction.isAwaited() {
        return entity.address.catalogKey
      }
      do {
        let envelope = Envelope(
          address: entity.address, revision: entity.entry.revision, modified: entity.entry.modified)
        let (entry, file) = try engine.heldDocument(of: entity).withUnsafeBytes {
          try engine.entities.seal($0, in: envelope, generation: generation)
        }
        try workspace.replaceFile(of: entity, with: entry, file: file)
        resealed += 1
      } catch  where error.has(.recordDamaged) {
        damaged.append(entity)
      }
    }
    return batch.last.map { $0.address.catalogKey + [0] }
  }
}
