import FoundationEssentials

/// The records as they stood at one moment. It is valid only inside the block that receives it.
public class Snapshot: RecordReader {
  package let opened: OpenStore
  package let scope: Scope
  /// The store as it was when the block began.
  package let base: ReadTransaction
  /// That state, with a transaction's own changes. It logs nothing.
  package let reader: any EntityReader
  /// As `reader`, but it leaves private records as they are stored.
  let storedReader: any EntityReader

  private var hasEnded: Bool = false
  private var hasNotedReads: Bool = false
  /// Names this block to the read log. Its address would not do, since another user's block may get it next.
  private lazy var block: UUID = UUID()
  /// The first damaged record that a read met.
  private(set) var damage: StoreError?

  package init(_ base: ReadTransaction, of opened: OpenStore, scope: Scope, reader: (any EntityReader)? = nil)
    throws
  {
    self.opened = opened
    self.base = base
    self.scope = try scope.withGrants(in: base)
    storedReader = reader ?? base
    self.reader = scope.privateKeys?.opening(storedReader) ?? storedReader
  }

  /// The record with its revision and document, or nil if there is none.
  public func record(forKey key: String) throws -> Record? {
    guard let entity = try catalog().entity(at: scope.address(of: key, in: catalog())) else { return nil }
    let record = Record(
      entity, document: try noteDamage { try document(of: entity) }, coding: opened.options.coding)
    try noteReads(of: [record.key])
    return record
  }

  /// What the catalog knows of a record, or nil if there is none.
  public func info(forKey key: String) throws -> RecordInfo? {
    try catalog().entity(at: scope.address(of: key, in: catalog())).map(RecordInfo.init)
  }

  /// The records whose keys start with `prefix`, in byte order. For the next page, pass the last key as `after`.
  public func list(withPrefix prefix: String = "", after key: String? = nil, limit: Int? = nil) throws
    -> [RecordInfo]
  {
    try scope.records(in: catalog(), prefix: prefix, after: key).compactMap(RecordInfo.init).take(
      limit ?? .max)
  }

  /// Hands over each record whose key starts with `prefix`, in byte order and in bounded memory.
  public func forEachRecord(withPrefix prefix: String = "", _ body: (Record) throws -> Void) throws {
    let entities = try scope.records(in: catalog(), prefix: prefix)
    while case let batch = try nextRecords(from: entities), !batch.isEmpty { try batch.forEach(body) }
  }

  /// Every kind of entity, of every owner.
  package func catalog() throws -> Catalog {
    try requireValid()
    return reader.catalog
  }

  /// Any entity's document. It logs nothing.
  package func document(of entity: Entity) throws -> ArraySlice<UInt8> { try reader.document(of: entity) }

  /// Reads on all cores. It logs nothing, and a damaged entity does not stop the others.
  package func documents(of entities: [Entity]) throws -> [Result<ArraySlice<UInt8>, any Error>] {
    try reader.mapDocuments(of: entities) { $1 }
  }

  /// The next batch of records, whose reading is logged by the time it returns. Empty at the end.
  package func nextRecords(from entities: Cursor<Entity>) throws -> [Record] {
    let batch = try entities.nextBatch()
    let records = try zip(batch, documents(of: batch)).map {
      Record($0, document: try noteDamage($1.get), coding: opened.options.coding)
    }
    try noteReads(of: records.map(\.key))
    try logReads()
    return records
  }

  /// Call it before handing the records over. They are logged when the block ends at the latest.
  package func noteReads(of keys: [String]) throws {
    guard scope.readLogging != .never, !opened.options.isReadOnly, !keys.isEmpty else { return }
    try opened.readLog.note(
      scope.event(.dataAccessed, keys: keys), of: block, in: opened.database)
    hasNotedReads = true
    if scope.readLogging == .deferred { opened.readLog.writeSoon(for: opened) }
  }

  /// Writes the reads that were noted, unless the scope defers that.
  package func logReads() throws {
    guard hasNotedReads, scope.readLogging == .immediate else { return }
    try opened.writeNotedReads()
    hasNotedReads = false
  }

  func noteDamage<Output>(_ read: () throws -> Output) throws -> Output {
    do { return try read() } catch let error as StoreError where error.code == .recordDamaged {
      damage = damage ?? error
      throw error
    }
  }

  func requireValid() throws {
    guard hasEnded else { return try opened.schema.requireKnown(in: base) }
    throw StoreError(
      .closed, "A snapshot or transaction was used after its block had ended.",
      hint: "Use it only inside the block.")
  }

  func end() throws {
    hasEnded = true
    try logReads()
  }
}
