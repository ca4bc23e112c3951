import Formats
import FoundationEssentials

/// Makes searches fast. It covers every owner's records, each owner's apart, and changes no result.
///
/// ```swift
/// try store.addIndex(Index("timeline", prefix: "reading/", fields: ["child", "at"]))
/// ```
///
/// An index on several fields or by word moves the store to format 2, which release 1 cannot open.
public struct Index: Sendable, Equatable {
  /// 1 to 64 letters, digits, dots, hyphens and underscores of ASCII.
  public let name: String
  /// Only records whose keys start with this are indexed.
  public let prefix: String
  /// One to eight dotted paths, as in a ``Filter``.
  public let fields: [String]
  /// Whether two records of one owner are kept from having the same value in every field. A field that is
  /// null or absent never clashes.
  public let isUnique: Bool
  /// Whether it lists the words of its field, for `matches`.
  public let isByWord: Bool

  /// The first of ``fields``.
  public var field: String { fields.first ?? "" }

  /// Describes an index on one field; each parameter sets the property of its name.
  public init(_ name: String, prefix: String = "", field: String, isUnique: Bool = false) {
    self.init(name, prefix: prefix, fields: [field], isUnique: isUnique)
  }

  /// Describes an index on several fields. Put first those that are asked to equal something, and last the
  /// one that is sorted by or asked to lie in a range.
  public init(_ name: String, prefix: String = "", fields: [String], isUnique: Bool = false) {
    self.init(name, prefix: prefix, fields: fields, isUnique: isUnique, isByWord: false)
  }

  /// Describes an index of the words in a field.
  public init(_ name: String, prefix: String = "", wordsOf field: String) {
    self.init(name, prefix: prefix, fields: [field], isUnique: false, isByWord: true)
  }

  fileprivate init(_ name: String, prefix: String, fields: [String], isUnique: Bool, isByWord: Bool) {
    self.name = name
    self.prefix = prefix
    self.fields = fields
    self.isUnique = isUnique
    self.isByWord = isByWord
  }
}

/// An index as the store keeps it: a `setting` entity for its definition, and items of the catalog.
struct StoredIndex: Sendable {
  enum Kind: String, Codable {
    case field, compound, words
  }

  /// Format 1 has only `field`, and format 2 has `kind` and `fields` in its place for the other kinds.
  private struct Document: Codable {
    let prefix: String
    var field: String?
    var kind: Kind?
    var fields: [String]?
    let unique: Bool
  }

  private static let mostFields: Int = 8
  static let settingPrefix: Address = Address(.setting, key: "index.")

  let definition: Index
  let kind: Kind
  /// Never empty.
  let paths: [JSONPath]
  let keys: IndexKeys

  init(_ index: Index) throws {
    let isPlain = index.name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "._-".contains($0)) }
    guard isPlain, (1...64).contains(index.name.utf8.count),
      index.fields.allSatisfy({ $0.utf8.count <= Limits.keyBytes })
    else {
      throw StoreError(
        .invalidArgument,
        "An index needs a name of 1 to 64 ASCII letters, digits, dots, hyphens and underscores, and a field of at most 1,024 bytes.",
        hint: "Name it like patients-by-city.")
    }
    paths = try index.fields.map(JSONPath.init(field:))
    guard (1...Self.mostFields).contains(paths.count), Set(paths).count == paths.count else {
      throw StoreError(
        .invalidArgument, "An index needs one to eight different fields.", hint: "Name each field once.")
    }
    definition = Index(
      index.name, prefix: try RecordKey.normalizedPrefix(index.prefix), fields: index.fields,
      isUnique: index.isUnique, isByWord: index.isByWord)
    kind = index.isByWord ? .words : paths.count > 1 ? .compound : .field
    keys = IndexKeys(name: index.name)
  }

  init(name: String, document: ArraySlice<UInt8>) throws {
    guard let stored = try? JSONDecoder().decode(Document.self, from: Data(document)),
      let fields = stored.field.map({ [$0] }) ?? stored.fields
    else {
      throw StoreError(
        .recordDamaged, "The definition of the index \"\(name)\" is malformed.",
        hint: "Remove the index, and add it again.", remedies: [.removeIndex])
    }
    try self.init(
      Index(
        name, prefix: stored.prefix, fields: fields, isUnique: stored.unique, isByWord: stored.kind == .words)
    )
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
    var stored = Document(prefix: definition.prefix, unique: definition.isUnique)
    if kind == .field {
      stored.field = definition.field
    } else {
      (stored.kind, stored.fields) = (kind, definition.fields)
    }
    return Bytes(try JSONEncoder().encode(stored))
  }

  func covers(_ key: String) -> Bool { key.utf8.starts(with: definition.prefix.utf8) }

  func entries(of document: JSONValue) -> IndexEntries {
    document.withUnsafeBytes { PrivateKeys.isSealed($0) }
      ? IndexEntries() : IndexEntries(of: document, in: self)
  }

  func mustBeUnique(_ entry: IndexEntry) -> Bool { definition.isUnique && entry.canClash }

  /// Visits each record that the index covers, with its entries or the error of reading it.
  func forEachRecord(
    in reader: some EntityReader, _ visit: (Entity, Result<IndexEntries, any Error>) throws -> Void
  ) throws {
    let records = reader.catalog.entities(of: .record).filter { covers($0.address.key) }
    while case let batch = try records.nextBatch(), !batch.isEmpty {
      let found = try reader.mapDocuments(of: batch) { entries(of: JSONValue($1)) }
      for (record, entries) in zip(batch, found) { try visit(record, entries) }
    }
  }
}

/// The indexes of a store at one moment.
struct IndexSet: Sendable {
  private(set) var intact: [StoredIndex] = []
  /// Those whose definition cannot be read.
  private(set) var damaged: [(name: String, error: StoreError)] = []

  init() {}

  init(in reader: some EntityReader) throws {
    try reader.catalog.entities(under: StoredIndex.settingPrefix).each { setting in
      guard let name = StoredIndex.name(at: setting.address) else { return }
      do { intact.append(try StoredIndex(name: name, document: reader.document(of: setting))) } catch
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
