import FoundationEssentials

/// Where one index's entries lie in the catalog: under its name, then the owner, the entry's body and the
/// record's key. The value is the length of that key, and then the entry's copy of the fields.
struct IndexKeys: Sendable {
  /// What all its entries start with.
  let prefix: Bytes

  init(name: String) { prefix = [Keyspaces.index.number] + name.utf8 + [0] }

  func prefix(owner: UUID?) -> Bytes { prefix + (owner.map { [1] + $0.bytes } ?? [0]) }

  /// What the items of all records with this entry start with.
  func prefix(owner: UUID?, entry: IndexEntry) -> Bytes { prefix(owner: owner) + entry.body }

  func item(for entry: IndexEntry, of record: Address) -> Item {
    var value = Bytes()
    value.append(integer: UInt16(clamping: record.key.utf8.count))
    return Item(key: prefix(owner: record.owner, entry: entry) + record.key.utf8, value: value + entry.copy)
  }

  /// The record that an item stands for.
  func record(of item: Item) -> Address {
    let owner = item.key.dropFirst(prefix.count)
    return Address(
      .record, owner: owner.first == 1 ? UUID(bytes: Bytes(owner.dropFirst().prefix(16))) : nil,
      key: String(decoding: Self.recordKey(of: item), as: UTF8.self))
  }

  static func recordKey(of item: Item) -> ArraySlice<UInt8> {
    item.key.suffix(item.value.prefix(2).reduce(0) { $0 << 8 | Int($1) })
  }

  static func copy(in item: Item) -> ArraySlice<UInt8> { item.value.dropFirst(2) }

  /// Another record of the same owner that has the entry.
  func rival(of record: Address, for entry: IndexEntry, in catalog: Catalog) throws -> Address? {
    try catalog.items(withPrefix: prefix(owner: record.owner, entry: entry))
      .filter { !Self.recordKey(of: $0).elementsEqual(record.key.utf8) }.next().map(self.record(of:))
  }
}
