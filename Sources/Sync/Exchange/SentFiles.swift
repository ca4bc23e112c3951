/// The stored files of one record that every peer in a share has been sent, by this device or another.
///
/// Only a full change set repeats their chunks. If a peer lacks one all the same, it asks for it again, so a
/// wrong entry costs time and never data.
struct SentFiles: Equatable {
  private let key: Bytes
  fileprivate var ids: Set<String>

  init(of address: Address, in share: Share, from catalog: Catalog) throws {
    key = share.sentFilesPrefix + address.catalogKey
    let text = String(decoding: try catalog.value(for: key) ?? [], as: UTF8.self)
    ids = Set(text.split(separator: " ").map(String.init))
  }

  func contains(_ file: FileContent) -> Bool { ids.contains(file.id) }

  /// Nil if nothing changes. Peers drop a file that no version names, so it is forgotten here too.
  func updated(to named: [FileContent], adding sent: [FileContent]) -> SentFiles? {
    var updated = self
    updated.ids = ids.union(sent.map(\.id)).intersection(named.map(\.id))
    return updated == self ? nil : updated
  }

  func save(in transaction: WriteTransaction) throws {
    try transaction.setValue(ids.isEmpty ? nil : Bytes(ids.sorted().joined(separator: " ").utf8), for: key)
  }
}

extension Replica {
  /// Has the next change set carry these files again. One that is not noted has been replaced or sent since.
  func sendAgain(_ wanted: Set<String>, in share: Share) throws {
    guard !wanted.isEmpty else { return }
    try tables.addresses(in: share.sentFilesPrefix).each { address in
      var sent = try SentFiles(of: address, in: share, from: transaction.catalog)
      guard !sent.ids.isDisjoint(with: wanted) else { return }
      sent.ids.subtract(wanted)
      try sent.save(in: transaction)
      try transaction.setValue([1], for: share.outboxPrefix + address.catalogKey)
    }
  }

  /// Call it after merging a change. `files` are those that its sender has brought to every peer.
  func noteSent(_ files: [FileContent], at address: Address, in share: Share) throws {
    let sent = try SentFiles(of: address, in: share, from: transaction.catalog)
    guard !files.isEmpty || !sent.ids.isEmpty else { return }
    let holders =
      try [transaction.catalog.entity(at: address)].compactMap { $0 } + tables.keptVersions(of: address)
    let named = holders.compactMap { (try? transaction.document(of: $0)).flatMap(FileContent.init(namedBy:)) }
    try sent.updated(to: named, adding: files)?.save(in: transaction)
  }
}
