extension AuditEventType {
  /// An index was added.
  public static let indexAdded: Self = "index_added"
  /// An index was removed.
  public static let indexRemoved: Self = "index_removed"
}

extension SecureStore {
  /// Adds an index and fills it, in one transaction. False if the very same index exists already, so an
  /// app can call this at every start.
  ///
  /// It fails, and changes nothing, if another index has the name, if a record under the prefix is
  /// damaged, or if the index is unique and two records clash.
  @discardableResult
  public func addIndex(_ index: Index) throws -> Bool {
    let (opened, index) = (try opened(), try StoredIndex(index))
    let definition = index.definition
    if (try? indexes())?.contains(definition) == true { return false }
    return try opened.database.write { transaction in
      if let existing = try transaction.catalog.entity(at: StoredIndex.address(of: definition.name)) {
        let stored = try StoredIndex(name: definition.name, document: transaction.document(of: existing))
        guard stored.definition != definition else { return false }
        throw StoreError(
          .alreadyExists, "Another index is named \"\(definition.name)\".",
          hint: "Choose another name, or remove that index.", remedies: [.removeIndex])
      }
      try opened.indexes.add(index, in: transaction)
      let details = [
        "name": definition.name, "prefix": definition.prefix,
        "field": definition.fields.joined(separator: ", "),
        "unique": String(definition.isUnique),
      ]
      try transaction.log(AuditEvent(.indexAdded, details: details))
      return true
    }
  }

  /// The indexes, in the order of their names.
  public func indexes() throws -> [Index] {
    let opened = try opened()
    return try opened.database.read { reader in
      let indexes = try opened.indexes.all(in: reader)
      if let damage = indexes.damaged.first { throw damage.error }
      return indexes.intact.map(\.definition)
    }
  }

  /// Removes an index. The records stay as they are.
  public func removeIndex(named name: String) throws {
    try opened().database.write { transaction in
      guard try transaction.delete(StoredIndex.address(of: name)) else {
        throw StoreError(
          .indexNotFound, "There is no index \"\(name)\".", hint: "Check the name.", remedies: [.listIndexes])
      }
      try transaction.log(AuditEvent(.indexRemoved, details: ["name": name]))
    }
  }
}
