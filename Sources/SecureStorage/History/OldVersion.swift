/// A version of a record that was overwritten or deleted. Its entity has the document, and its key the rest:
/// the record's key, the version's revision and time, `deleted` if that was its end, and `held` if no
/// rule asked for it. The entity's own revision is that of the change that ended it.
struct OldVersion {
  let entity: Entity
  let revision: UInt64
  let modified: Int64
  let wasDeleted: Bool
  let isOnlyHeld: Bool

  /// When it was overwritten or deleted.
  var ended: Int64 { entity.entry.modified }

  init?(_ entity: Entity) {
    let names = entity.address.partNames
    guard names.count >= 2, let revision = UInt64(names[0], radix: 16),
      let modified = UInt64(names[1], radix: 16)
    else { return nil }
    self.entity = entity
    (self.revision, self.modified) = (revision, Int64(bitPattern: modified))
    (wasDeleted, isOnlyHeld) = (names.contains("deleted"), names.contains("held"))
  }

  static func address(of record: Entity, wasDeleted: Bool, isOnlyHeld: Bool) -> Address {
    let names =
      [record.entry.revision.keyDigits, record.entry.modified.keyDigits] + (wasDeleted ? ["deleted"] : [])
      + (isOnlyHeld ? ["held"] : [])
    return record.address.part(Keyspaces.history, named: names.joined(separator: "\n"))
  }

  /// Oldest first.
  static func all(of record: Address, in catalog: Catalog) throws -> [OldVersion] {
    try catalog.entities(under: record.part(Keyspaces.history)).compactMap(OldVersion.init).take()
  }
}
