import Formats
import FoundationEssentials
import KeyFile
import Primitives

/// Changes that commit together or not at all. It reads its own writes, logs only what it is told to, and
/// is valid only inside the block that receives it.
package final class WriteTransaction: EntityReader {
  let handle: Handle
  /// The store as it was when the transaction began.
  package let base: ReadTransaction
  /// Checking each access to it costs a large import a tenth of its time.
  @exclusivity(unchecked) var draft: Draft
  /// Set for a group of small writes, each of which must be undone by restoring the draft.
  var staysInMemory: Bool = false
  /// A change that failed halfway. The transaction cannot commit, even if its block catches the error.
  private(set) var failure: (any Error)?
  private var lastSteps: [Address: (WriteTransaction) throws -> Void] = [:]

  init(_ handle: Handle, view: View) {
    self.handle = handle
    base = ReadTransaction(handle, view: view, holdsFiles: true)
    draft = Draft(totals: view.ledger.totals)
  }

  package var database: Database { Database(handle: handle) }

  // MARK: Reading

  /// The catalog with this transaction's changes so far. Later ones do not disturb its cursors.
  package var catalog: Catalog { Catalog(layers: draft.layers + base.catalog.layers) }

  package internal(set) var totals: Totals {
    get { draft.totals ?? base.totals }
    set { draft.totals = newValue }
  }

  package func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    guard let buffered = draft.fileInMemory(entity.entry.file) else { return try base.document(of: entity) }
    return try handle.entities.document(of: entity, copy: buffered.bytes)
  }

  package func mapDocuments<Output: Sendable>(
    of entities: [Entity], _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
  ) throws -> [Result<Output, any Error>] {
    try mapInParallel(entities, reading: handle.document, orElse: document, transform)
  }

  // MARK: Changing

  /// Stores a document, which the caller has checked, and returns its new revision.
  @discardableResult
  package func write(_ document: Bytes, to address: Address) throws -> UInt64 {
    try document.withUnsafeBytes { try write($0, to: address, replacing: catalog.entity(at: address)) }
  }

  /// `old` must be what the catalog holds at the address now. A restore gives the `stamp` to keep.
  @discardableResult
  package func write(
    _ document: UnsafeRawBufferPointer, to address: Address, replacing old: Entity?,
    keeping stamp: (revision: UInt64, modified: Int64)? = nil
  ) throws -> UInt64 {
    guard document.count <= Limits.documentBytes else { throw StoreError.documentTooLarge }
    let change = EntityChange(
      address: address, old: old, document: document, cause: stamp == nil ? .ordinary : .restore)
    return try apply(change) {
      if let owner = address.owner { try register(owner) }
      if stamp == nil { totals.lastRevision &+= 1 }
      let envelope = Envelope(
        address: address, revision: stamp?.revision ?? totals.lastRevision,
        modified: stamp?.modified ?? handle.configuration.clock.now.milliseconds)
      let (entry, file) = try handle.entities.seal(document, in: envelope, generation: totals.generation)
      draft.replace(old, at: address, with: (entry, file))
      return entry.revision
    }
  }

  /// A revision that no write will get.
  package func takeRevision() -> UInt64 {
    totals.lastRevision &+= 1
    return totals.lastRevision
  }

  /// False if there was nothing to delete.
  @discardableResult
  package func delete(_ address: Address) throws -> Bool { try delete(address, cause: .ordinary) }

  /// Deletes an entity, and has every copy of it removed: by `Database.finishErasure` after the commit, or
  /// else by the next write transaction.
  package func erase(_ address: Address) throws {
    try oweCleanUp(for: address)
    try delete(address, cause: .erasure)
  }

  /// Erases an owner's entities of every kind, and the entity that records the owner.
  package func eraseEverything(ownedBy owner: UUID) throws {
    for kind in handle.kinds.all {
      try catalog.entities(under: Address(kind, owner: owner, key: "")).each { try erase($0.address) }
    }
    try erase(Address(.owner, key: owner.text))
  }

  /// Has every copy of what was once at `address` removed, as `erase` does.
  package func oweCleanUp(for address: Address) throws {
    try setValue([1], for: Catalog.owedCleanUpKey)
    try setValue([1], for: Catalog.owedCleanUpKey + address.catalogKey)
  }

  /// Sets, or with nil removes, a catalog value that names no file. It must not be empty.
  package func setValue(_ value: Bytes?, for key: Bytes) throws {
    try allOrNothing { draft.changes.set(Item(key: key, value: value ?? [])) }
  }

  /// Runs `step` after the block, once for each address, for a rule that holds only of the final state. It
  /// may also run for a change that was undone.
  package func beforeCommit(for address: Address, _ step: @escaping (WriteTransaction) throws -> Void) {
    lastSteps[address] = step
  }

  /// The entry commits together with the changes.
  package func log(_ event: some LoggedEvent) throws {
    try draft.log(event, in: handle)
    try allOrNothing {}
  }

  /// Takes over an audit entry as it is, for a store that goes on from another's `StorePosition`.
  package func restore(_ entry: AuditLine) throws { try setValue(entry.item.value, for: entry.item.key) }

  /// Call it before writing anything that a reader of format 1 would mishandle. The store moves to format 2,
  /// with a warning that says so, just before this transaction first reaches the disk.
  package func requireFormat2() throws {
    draft.format = 2
    if try catalog.entity(at: Manifest.formatAddress) == nil {
      try write(Bytes("2".utf8), to: Manifest.formatAddress)
    }
  }

  // MARK: The key file

  /// Changes the key file at once, and has the store remember its new serial. A failed commit does not undo it.
  package func changeKeyFile<Result>(_ change: (MasterKeys) throws -> Result) throws -> Result {
    try KeyFileChanges(self).change(change)
  }

  /// Removes from the key file the keys that nothing needs any more, and returns their generations.
  package func forgetRetiredKeys() throws -> [UInt32] { try KeyFileChanges(self).forgetRetiredKeys() }
}

extension WriteTransaction {
  @discardableResult
  func delete(_ address: Address, cause: EntityChange.Cause) throws -> Bool {
    let old = try catalog.entity(at: address)
    guard old != nil || cause == .erasure else { return false }
    try apply(EntityChange(address: address, old: old, document: nil, cause: cause)) {
      if old != nil { draft.replace(old, at: address, with: nil) }
    }
    return old != nil
  }

  /// Runs a change of several steps. If one fails, the transaction cannot commit.
  func allOrNothing<Result>(_ change: () throws -> Result) throws -> Result {
    if let failure { throw failure }
    do {
      let result = try change()
      if !staysInMemory { try draft.limitMemory(in: handle) }
      return result
    } catch {
      failure = error
      throw error
    }
  }

  func runLastSteps() throws {
    while !lastSteps.isEmpty {
      let steps = lastSteps.sorted { compareBytes($0.key.catalogKey, $1.key.catalogKey) < 0 }
      lastSteps = [:]
      for (_, step) in steps { try step(self) }
    }
  }

  func rollBack(to earlier: Draft) { (draft, failure) = (earlier, nil) }

  private func apply<Result>(_ change: EntityChange, _ body: () throws -> Result) throws -> Result {
    var followUps: [WriteObserver.FollowUp] = []
    for observer in handle.configuration.layers.observers {
      if let followUp = try observer.prepare(for: change, in: self) { followUps.append(followUp) }
    }
    return try allOrNothing {
      let result = try body()
      for followUp in followUps { try followUp() }
      return result
    }
  }

  /// An owner's id is the salt of their key, so a rebuild needs it in a file that has no owner.
  private func register(_ owner: UUID) throws {
    let address = Address(.owner, key: owner.text)
    if try catalog.entity(at: address) == nil { try write(Bytes("{}".utf8), to: address) }
  }
}
