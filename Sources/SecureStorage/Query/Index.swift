import Formats
import FoundationEssentials

/// Makes finding records by one field fast. It covers every owner's records, each owner's apart.
public struct Index: Sendable, Equatable {
  /// 1 to 64 letters, digits, dots, hyphens and underscores of ASCII.
  public let name: String
  /// Only records whose keys start with this are indexed.
  public let prefix: String
  /// A dotted path, as in a ``Filter``.
  public let field: String
  /// Whether two records of one owner are kept from having the same value. Null never clashes.
  public let isUnique: Bool

  /// Describes an index; each parameter sets the property of its name.
  public init(_ name: String, prefix: String = "", field: String, isUnique: Bool = false) {
    self.name = name
    self.prefix = prefix
    self.field = field
    self.isUnique = isUnique
  }
}

/// An index as the store keeps it: a `setting` entity for its definition, and items of the catalog.
struct StoredIndex: Sendable {
  private struct Document: Codable {
    let prefix: String
    let field: String
    let unique: Bool
  }

  static let settingPrefix: Address = Address(.setting, key: "index.")

  let definition: Index
  let path: JSONPath
  let keys: IndexKeys

  init(_ index: Index) throws {
    let isPlain = index.name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "._-".contains($0)) }
    guard isPlain, (1...64).contains(index.name.utf8.count), index.field.utf8.count <= Limits.keyBytes else {
      throw StoreError(
        .invalidArgument,
        "An index needs a name of 1 to 64 ASCII letters, digits, dots, hyphens and underscores, and a field of at most 1,024 bytes.",
        hint: "Name it like patients-by-city.")
    }
    definition = Index(
      index.name, prefix: try RecordKey.normalizedPrefix(index.prefix), field: index.field,
      isUnique: index.isUnique)
    path = try JSONPath(field: index.field)
    keys = IndexKeys(name: index.name)
  }

  init(name: String, document: ArraySlice<UInt8>) throws {
    guard let stored = try? JSONDecoder().decode(Document.self, from: Data(document)) else {
      throw StoreError(
        .recordDamaged, "The definition of the index \"\(name)\" is malformed.",
        hint: "Remove the index, and add it again.", remedies: [.removeIndex])
    }
    try self.init(Index(name, prefix: stored.prefix, field: stored.field, isUnique: stored.unique))
  }

  static func address(of name: String) -> Address { Address(.setting, key: settingPrefix.key + name) }

  /// Nil unless an index is defined at the address.
  static func name(at address: Address) -> String? {
    guard address.kind == .setting, address.owner == nil, address.key.hasPrefix(settingPrefix.key) else {
      return nil
    }
    return String(address.key.dropFirst(settingPrefix.key.count))
  }

  func document() throws -> Bytes {
    let stored = Document(prefix: definition.prefix, field: definition.field, unique: definition.isUnique)
    return Bytes(try JSONEncoder().encode(stored))
  }

  func covers(_ key: String) -> Bool { key.utf8.starts(with: definition.prefix.utf8) }

  func terms(in document: JSONValue) -> IndexTerms { IndexTerms(at: path, in: document) }

  func mustBeUnique(_ term: Term) -> Bool {
    definition.isUnique && [.bool, .number, .text].contains(term.tag)
  }

  /// Visits each record that the index covers, with its terms or the error of reading it.
  func forEachRecord(
    in reader: some EntityReader, _ visit: (Entity, Result<IndexTerms, any Error>) throws -> Void
  ) throws {
    let records = reader.catalog.entities(of: .record).filter { covers($0.address.key) }
    while case let batch = try records.nextBatch(), !batch.isEmpty {
      let found = try reader.mapDocuments(of: batch) { terms(in: JSONValue($1)) }
      for (record, terms) in zip(batch, found) { try visit(record, terms) }
    }
  }
}

/// The indexes of a store at one moment.
struct IndexSet: Sendable {
  private(set) var sound: [StoredIndex] = []
  /// Those whose definition cannot be read.
  private(set) var damaged: [(name: String, error: StoreError)] = []

  init() {}

  init(in reader: some EntityReader) throws {
    try reader.catalog.entities(under: StoredIndex.settingPrefix).each { setting in
      guard let name = StoredIndex.name(at: setting.address) else { return }
      do { sound.append(try StoredIndex(name: name, document: reader.document(of: setting))) } catch
        where error.concernsOneFile
      { damaged.append((name, StoreError(error))) }
    }
  }
}

extension JSONValue {
  init(_ document: ArraySlice<UInt8>) { self.init(trusted: Bytes(document)) }
}

extension StoreError.Code {
  /// Two records would have the same value in a unique index.
  public static let uniqueViolation: Self = Self("unique_violation", .conflict)
  /// There is no index of that name.
  public static let indexNotFound: Self = Self("index_not_found", .notFound)
  /// An index does not agree with the records.
  public static let indexDamaged: Self = Self("index_damaged", .integrity)
}

extension StoreError {
  static func indexDamaged(_ message: String) -> StoreError {
    StoreError(
      .indexDamaged, message, hint: "Rebuild the catalog, which rebuilds the indexes too.",
      remedies: [.rebuildCatalog])
  }

  static func uniqueViolation(_ key: String, with rival: String?, in index: String?) -> StoreError {
    StoreError(
      .uniqueViolation,
      "The record \"\(key)\" has the same value as \(rival.map { "\"\($0)\"" } ?? "another") in "
        + "\(index.map { "the unique index \"\($0)\"" } ?? "a unique index").",
      hint: "Change or delete one of the two.", key: key)
  }
}
