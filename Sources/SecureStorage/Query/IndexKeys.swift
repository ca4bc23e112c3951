import FoundationEssentials

/// Where one index's entries lie in the catalog: under its name, then the owner, the term and the
/// record's key. An entry's value is the length of that key.
struct IndexKeys: Sendable {
  /// A longer term is cut here and ends with its hash, so it is still equal only to itself.
  private static let termBytes: Int = 128

  /// What all its entries start with.
  let prefix: Bytes

  init(name: String) { prefix = [Keyspaces.index.number] + name.utf8 + [0] }

  func prefix(owner: UUID?) -> Bytes { prefix + (owner.map { [1] + $0.bytes } ?? [0]) }

  /// What the entries of all records with this term start with.
  func prefix(owner: UUID?, term: Term) -> Bytes {
    start(owner: owner, term: term)
      + (term.content.count > Self.termBytes ? [0, 1] + SHA256.hash(term.content) : [0, 0])
  }

  /// No entry of this or a higher term sorts before it.
  func start(owner: UUID?, term: Term) -> Bytes {
    var bytes = prefix(owner: owner)
    bytes.append(term.tag.rawValue)
    for byte in term.content.prefix(Self.termBytes) {
      bytes.append(byte)
      // A zero followed by a low byte ends a term.
      if byte == 0 { bytes.append(0xFF) }
    }
    return bytes
  }

  /// Every entry of this or a lower term sorts before it.
  func end(owner: UUID?, term: Term) -> Bytes { start(owner: owner, term: term) + [0, 2] }

  func entry(for term: Term, of record: Address) -> Item {
    var length = Bytes()
    length.append(integer: UInt16(clamping: record.key.utf8.count))
    return Item(key: prefix(owner: record.owner, term: term) + record.key.utf8, value: length)
  }

  /// The record that an entry stands for.
  func record(of entry: Item) -> Address {
    let owner = entry.key.dropFirst(prefix.count)
    return Address(
      .record, owner: owner.first == 1 ? UUID(bytes: Bytes(owner.dropFirst().prefix(16))) : nil,
      key: String(decoding: Self.recordKey(of: entry), as: UTF8.self))
  }

  static func recordKey(of entry: Item) -> ArraySlice<UInt8> {
    entry.key.suffix(entry.value.prefix(2).reduce(0) { $0 << 8 | Int($1) })
  }

  /// Another record of the same owner that has the term.
  func rival(of record: Address, for term: Term, in catalog: Catalog) throws -> Address? {
    try catalog.items(withPrefix: prefix(owner: record.owner, term: term))
      .filter { !Self.recordKey(of: $0).elementsEqual(record.key.utf8) }.next().map(self.record(of:))
  }
}
