import Foundation

/// A transaction as the engine sees it: a view, and a draft of changes to any kind of entity over it.
package final class Workspace {
  package let engine: Engine
  package let view: View
  /// Checking each access to it costs a large import a tenth of its time.
  @exclusivity(unchecked) var draft: Draft
  /// Set for a group of small writes, each of which must be undone by restoring the draft.
  var staysInMemory: Bool = false
  /// A change that failed halfway. The transaction cannot commit, even if its block catches the error.
  private(set) var failure: (any Error)?

  init(engine: Engine, view: View) {
    self.engine = engine
    self.view = view
    draft = Draft(totals: view.ledger.totals)
  }

  /// The catalog with this transaction's changes so far. Later ones do not disturb its cursors.
  package var catalog: Catalog { Catalog(layers: draft.layers + [view.overlay, view.tree]) }

  package var totals: Totals {
    get { draft.totals ?? view.ledger.totals }
    set { draft.totals = newValue }
  }

  package func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    guard let buffered = draft.fileInMemory(entity.entry.file) else {
      return try engine.heldDocument(of: entity)
    }
    return try engine.entities.document(of: entity, copy: buffered.bytes)
  }

  /// Stores a document that is known to be valid JSON, and returns its new revision. It logs nothing.
  @discardableResult
  package func write(_ document: UnsafeRawBufferPointer, to address: Address) throws -> UInt64 {
    try write(document, to: address, replacing: catalog.entity(at: address))
  }

  @discardableResult
  package func write(_ document: Bytes, to address: Address) throws -> UInt64 {
    try document.withUnsafeBytes { try write($0, to: address) }
  }

  /// `old` must be what the catalog holds at the address now. A restore gives the `stamp` to keep.
  func write(
    _ document: UnsafeRawBufferPointer, to address: Address, replacing old: Entity?,
    keeping stamp: (revision: UInt64, modified: Int64)? = nil
  ) throws -> UInt64 {
    guard document.count <= Limits.documentBytes else { throw StoreError.documentTooLarge }
    if address.kind == .record { try engine.requireKnownSchema(of: view) }
    // A rebuilt catalog may hold a clash in a unique index, which must not make its backup useless.
    let indexChanges = try indexChanges(
      at: address, replacing: old, with: document, allowingClashes: stamp != nil)
    return try changing {
      for change in indexChanges { try apply(change) }
      if let owner = address.owner { try register(owner) }
      if stamp == nil { totals.lastRevision &+= 1 }
      let envelope = Envelope(
        address: address, revision: stamp?.revision ?? totals.lastRevision,
        modified: stamp?.modified ?? engine.options.clock.now.milliseconds)
      let (entry, file) = try engine.entities.seal(document, in: envelope, generation: totals.generation)
      try replace(old, at: address, with: entry, file: file)
      return entry.revision
    }
  }

  /// False if there was nothing to delete. It logs nothing.
  @discardableResult
  package func delete(_ address: Address) throws -> Bool {
    guard let old = try catalog.entity(at: address) else { return false }
    let indexChanges = try indexChanges(at: address, replacing: old, with: nil)
    try changing {
      for change in indexChanges { try apply(change) }
      try removeIndexEntries(definedAt: address)
      try replace(old, at: address, with: nil, file: nil)
    }
    return true
  }

  /// Deletes an owner's entities of every kind, and the entity that records the owner.
  package func deleteEverything(ownedBy owner: UUID) throws {
    for kind in Space.entityKinds {
      try catalog.entities(under: Address(kind, owner: owner, key: "")).each { try erase($0.address) }
    }
    try erase(Address(.owner, key: owner.text))
  }

  /// Sets, or with nil removes, an item that names no file. The value must not be empty.
  package func setCatalogValue(_ value: Bytes?, for key: Bytes) throws {
    try changing { draft.changes.set(Item(key: key, value: value ?? [])) }
  }

  /// The entry commits together with the changes.
  package func log(_ event: AuditEvent) throws {
    try draft.log(event, in: engine)
    try changing {}
  }

  /// Swaps an entity's file for one with the same document, leaving its revision as it is.
  func replaceFile(of old: Entity, with entry: Entry, file: SealedFile) throws {
    try changing { try replace(old, at: old.address, with: entry, file: file) }
  }

  func rollBack(to earlier: Draft) { (draft, failure) = (earlier, nil) }

  private func replace(_ old: Entity?, at address: Address, with entry: Entry?, file: SealedFile?) throws {
    if let file { draft.add(file) }
    if let old { draft.deadFiles.append(old.entry.storedFile) }
    draft.changes.set(Item(key: address.catalogKey, value: entry?.encoded ?? []))
    if entry?.revision != old?.entry.revision { try note(.changed, of: address) }
    if address.kind == .record {
      totals.recordCount += (entry == nil ? 0 : 1) - (old == nil ? 0 : 1)
      totals.recordBytes += Int64((entry?.size ?? 0) - (old?.entry.size ?? 0))
    } else if address.kind == .setting {
      // Random, so that a cache filled by a transaction that rolled back never matches.
      totals.settingsTag = UInt64.random(in: 1 ... .max)
    }
  }

  /// An owner's id is the salt of their key, so a rebuild needs it in a file that has no owner.
  private func register(_ owner: UUID) throws {
    let address = Address(.owner, key: owner.text)
    if try catalog.entity(at: address) == nil { try write(Bytes("{}".utf8), to: address) }
  }

  /// Runs a change of several steps. If one fails, the transaction is spoilt.
  package func changing<Result>(_ change: () throws -> Result) throws -> Result {
    if let failure { throw failure }
    do {
      let result = try change()
      if !staysInMemory { try draft.bound(in: engine) }
      return result
    } catch {
      failure = error
      throw error
    }
  }
}

extension StoreError {
  package static let documentTooLarge: StoreError = StoreError(
    .limitExceeded, "A document may have at most 64 MiB.", hint: "Split it into several records.")
}
