import Formats
import Primitives

/// Something to read entities from: a read transaction, a write transaction, or a catalog being rebuilt.
package protocol EntityReader {
  var catalog: Catalog { get }
  var totals: Totals { get }

  /// Throws `recordDamaged` if the entity's file is missing or altered.
  func document(of entity: Entity) throws -> ArraySlice<UInt8>

  /// Reads and transforms on all cores. One entity's failure does not stop the others.
  func mapDocuments<Output: Sendable>(
    of entities: [Entity], _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
  ) throws -> [Result<Output, any Error>]
}

/// The whole store as of one commit.
package final class ReadTransaction: EntityReader, Sendable {
  let handle: Handle
  let view: View
  /// Whether this or a write transaction keeps replaced files from being removed.
  private let holdsFiles: Bool
  private let holdsReaderLock: Bool

  init(_ handle: Handle, view: View, holdsFiles: Bool) {
    self.handle = handle
    self.view = view
    self.holdsFiles = holdsFiles
    holdsReaderLock = false
  }

  init(holding handle: Handle) throws {
    // The lock comes first: whatever is replaced after this look at the store is then held.
    try handle.locks.addReader()
    do { view = try handle.currentView() } catch {
      handle.locks.removeReader()
      throw error
    }
    self.handle = handle
    (holdsFiles, holdsReaderLock) = (true, true)
  }

  deinit { if holdsReaderLock { handle.locks.removeReader() } }

  package var catalog: Catalog { view.catalog }
  package var totals: Totals { view.ledger.totals }
  package var position: StorePosition { StorePosition(of: view) }
  /// How much has been encrypted under the current master key.
  package var encryptedBytes: UInt64 { view.ledger.sealedBytes }
  /// The sequence number of the last audit entry that is in a batch.
  package var lastBatchedAuditSequence: UInt64 { view.head.ledger.auditSequence }

  package func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    do { return try handle.document(of: entity) } catch  where holdsFiles && error.has(category: .integrity) {
      // Only a recovery can disturb a file that is held, and the journal lock waits that out.
      return try handle.withJournal { _ in try handle.document(of: entity) }
    }
  }

  package func mapDocuments<Output: Sendable>(
    of entities: [Entity], _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
  ) throws -> [Result<Output, any Error>] {
    try mapInParallel(entities, reading: handle.document, orElse: document, transform)
  }

  /// The audit entries that no batch holds yet, oldest first.
  package func unbatchedAuditEntries() -> Cursor<AuditLine> {
    catalog.items(withPrefix: [Keyspace.auditTail.number]).compactMap(AuditLine.init)
  }

  /// An entity's file as it is on the disk.
  package func encryptedFile(of entity: Entity) throws -> Bytes { try handle.entities.read(entity) }
}

/// Tries `read` on all cores, and where that fails `readAgain` on this thread.
func mapInParallel<Output: Sendable>(
  _ entities: [Entity], reading read: @Sendable (Entity) throws -> ArraySlice<UInt8>,
  orElse readAgain: (Entity) throws -> ArraySlice<UInt8>,
  _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
) throws -> [Result<Output, any Error>] {
  let outputs = try parallelMap(entities) { entity in (try? read(entity)).map { transform(entity, $0) } }
  return zip(entities, outputs).map { entity, output in
    Result { try output ?? transform(entity, readAgain(entity)) }
  }
}

/// A store's format, and how far its revisions and audit log have come. A restored store goes on from there.
package struct StorePosition: Sendable {
  package var format: Int = 1
  package var lastRevision: UInt64 = 0
  package var auditSequence: UInt64 = 0
  package var auditEnd: AuditEnd = AuditEnd()

  /// That of a new store.
  package init() {}

  fileprivate init(of view: View) {
    format = view.head.format
    lastRevision = view.ledger.totals.lastRevision
    auditSequence = view.ledger.auditSequence
    auditEnd = view.head.auditEnd
  }

  func firstHead(totals: Totals) -> Head {
    var head = Head(format: format, epoch: 1, ledger: Ledger(totals: totals))
    head.ledger.totals.lastRevision = lastRevision
    head.ledger.auditSequence = auditSequence
    head.auditEnd = auditEnd
    return head
  }
}
