/// The value of a `changed` item: what has happened to an address since sync last looked.
///
/// Earlier content is kept here, and not in an entity, because release 1 overwrites this value when it erases.
package struct ChangeNote {
  package enum State: UInt8 {
    /// The payload is the document as it was last synced, or empty.
    case edited = 1
    /// The same, but only a migration has changed it.
    case migrated = 2
    /// Sync has looked. The payload is what it keeps of earlier versions.
    case taken = 3
    /// It was deleted, so whatever is there now is another record.
    case deleted = 4
  }

  /// Well within what a page of the catalog can hold.
  package static let maximumPayloadBytes: Int = 256 << 10

  package let state: State
  package let payload: Bytes

  package init(_ state: State, payload: Bytes = []) {
    self.state = state
    self.payload = payload
  }

  package init?(of address: Address, in catalog: Catalog) throws {
    guard let value = try catalog.value(for: SyncItem.changed.key(address.catalogKey)) else { return nil }
    self.init(value.first.flatMap(State.init) ?? .edited, payload: Bytes(value.dropFirst()))
  }

  /// The earlier documents in it.
  var documents: [Bytes] {
    guard state == .taken else { return payload.isEmpty ? [] : [payload] }
    return JSONValue(trusted: payload).elements.compactMap { $0["text"]?.stringBytes }
  }

  package func save(for address: Address, in transaction: WriteTransaction) throws {
    try transaction.setValue([state.rawValue] + payload, for: SyncItem.changed.key(address.catalogKey))
  }
}
