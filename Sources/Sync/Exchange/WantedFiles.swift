import Formats

/// A peer's change that was left out, because it came without stored files that this device lacks.
///
/// The next change set asks that peer for the files, and the change then comes again with them.
struct WantedFiles {
  let device: String
  let address: Address
  let set: VersionSet
  let ids: [String]
  var isAskedFor: Bool = false

  static func all(in share: Share, _ catalog: Catalog) throws -> [WantedFiles] {
    try catalog.items(withPrefix: share.wantedFilesPrefix).take().map { item in
      let fields = JSONValue(trusted: item.value)
      guard let device = fields["device"]?.string, let set = fields["set"].flatMap(VersionSet.init),
        let ids = fields["files"]?.string, let isAskedFor = fields["asked"]?.integer.map({ $0 == 1 }),
        let address = Address(catalogKey: Bytes(item.key.dropFirst(prefix(of: device, in: share).count)))
      else { throw StoreError.syncStateDamaged }
      return WantedFiles(
        device: device, address: address, set: set, ids: ids.split(separator: " ").map(String.init),
        isAskedFor: isAskedFor)
    }
  }

  static func prefix(of device: String, in share: Share) -> Bytes { share.wantedFilesPrefix + device.utf8 }

  func key(in share: Share) -> Bytes { Self.prefix(of: device, in: share) + address.catalogKey }

  func save(in share: Share, _ transaction: WriteTransaction) throws {
    let fields: JSONFields = [
      "device": device, "set": RawJSON(set.json), "files": ids.joined(separator: " "),
      "asked": isAskedFor ? 1 : 0,
    ]
    try transaction.setValue(fields.jsonBytes, for: key(in: share))
  }
}

extension Replica {
  /// The ids of the files that merging the change needs, if the sender left any of them out. That includes those
  /// that it did send, since their chunks are passed over with the change.
  func lackingFiles(of change: Change) throws -> [String] {
    guard !change.omittedFiles.isEmpty else { return [] }
    let old = try currentVersions(of: change.address)
    guard change.set.erasures >= old.erasures else { return [] }
    let isErasure = change.set.erasures > old.erasures
    let needed = try change.set.versions.filter { isErasure || !old.hasSeen($0) }
      .compactMap { change.contents[$0.name].flatMap(FileContent.init(namedBy:)) }
      .filter { try isErasure || !$0.isComplete(for: change.address, in: transaction.catalog) }.map(\.id)
    return needed.contains(where: change.omittedFiles.contains) ? needed : []
  }

  /// What is still wanted. The rest has come from another device or been erased, or its sender is revoked.
  func pruneWantedFiles(in share: Share) throws -> [WantedFiles] {
    try WantedFiles.all(in: share, transaction.catalog).filter { wanted in
      let old = try tracked(wanted.address)?.set ?? VersionSet()
      if share.peers.contains(where: { $0.identity.id == wanted.device }), old.merging(wanted.set) != old,
        try !tables.isErased(ownerOf: wanted.address)
      {
        return true
      }
      try remove(wanted.key(in: share))
      return false
    }
  }
}

extension [WantedFiles] {
  /// Each sync repeats them.
  var notices: [StoreError] {
    Dictionary(grouping: self, by: \.device).sorted { $0.key < $1.key }.map { device, wanted in
      StoreError(
        .changeSetIncomplete,
        "Changes by device \(device) wait for a stored file that has not arrived: \(wanted.count).",
        hint: "That device is asked to send it again. Sync there, then here.", key: wanted.first?.address.key)
    }
  }
}
