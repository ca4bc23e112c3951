import Formats

/// A peer's change that was left out, because it came without stored files that this device lacks.
///
/// The next change set asks that peer for the files, and the change then comes again with them.
struct WantedFiles {
  let device: String
  let address: Address
  let set: VersionSet
  let ids: [String]
  /// How many erased prefixes covered the address then. A later one takes this change too.
  let erasedPrefixCount: Int
  var isAskedFor: Bool = false

  static func all(in share: Share, _ catalog: Catalog) throws -> [WantedFiles] {
    try catalog.items(withPrefix: share.wantedFilesPrefix).take().map { item in
      let fields = JSONValue(trusted: item.value)
      guard let device = fields["device"]?.string, let set = fields["set"].flatMap(VersionSet.init),
        let ids = fields["files"]?.string, let isAskedFor = fields["asked"]?.integer.map({ $0 == 1 }),
        let erasedPrefixCount = fields["erasedPrefixes"]?.integer.flatMap(Int.init(exactly:)),
        let address = Address(catalogKey: Bytes(item.key.dropFirst(prefix(of: device, in: share).count)))
      else { throw StoreError.syncStateDamaged }
      return WantedFiles(
        device: device, address: address, set: set, ids: ids.split(separator: " ").map(String.init),
        erasedPrefixCount: erasedPrefixCount, isAskedFor: isAskedFor)
    }
  }

  static func prefix(of device: String, in share: Share) -> Bytes { share.wantedFilesPrefix + device.utf8 }

  func key(in share: Share) -> Bytes { Self.prefix(of: device, in: share) + address.catalogKey }

  func save(in share: Share, _ transaction: WriteTransaction) throws {
    let fields: JSONFields = [
      "device": device, "set": RawJSON(set.json), "files": ids.joined(separator: " "),
      "erasedPrefixes": erasedPrefixCount, "asked": isAskedFor ? 1 : 0,
    ]
    try transaction.setValue(fields.jsonBytes, for: key(in: share))
  }
}

extension Replica {
  /// Returns the ids of the files that the change needs, if the sender left any of them out. That includes those
  /// that it did send, since their chunks are passed over with the change.
  ///
  /// A version that this device has seen needs none. It may come naming the sender's copy of the same bytes, so
  /// it gets the content that is held here, or is dropped as merging would drop it.
  func reconcileFiles(of change: inout Change) throws -> [String] {
    guard !change.omittedFiles.isEmpty else { return [] }
    let (address, old) = (change.address, try currentVersions(of: change.address))
    guard change.set.erasures >= old.erasures else { return [] }
    let isErasure = change.set.erasures > old.erasures
    var needed: [String] = []
    for version in change.set.versions {
      guard let file = change.contents[version.name].flatMap(FileContent.init(namedBy:)),
        try isErasure || !file.isComplete(for: address, in: transaction.catalog)
      else { continue }
      if isErasure || !old.hasSeen(version) {
        needed.append(file.id)
      } else if change.omittedFiles.contains(file.id) {
        let isHeld = old.versions.contains(version)
        change.contents[version.name] = isHeld ? try content(of: version, at: address) : nil
        if !isHeld { change.set.versions.removeAll { $0 == version } }
      }
    }
    return needed.contains(where: change.omittedFiles.contains) ? needed : []
  }

  /// Forgets what is wanted no more, and returns the rest.
  func pruneWantedFiles(in share: Share) throws -> [WantedFiles] {
    try WantedFiles.all(in: share, transaction.catalog).filter { wanted in
      if try tables.isStillWanted(wanted, in: share) { return true }
      try remove(wanted.key(in: share))
      return false
    }
  }
}

extension SyncTables {
  func erasedPrefixCount(over address: Address) throws -> Int {
    try erasedPrefixes().count { $0.covers(address) }
  }

  /// False once the change has come from another device or been erased, or its sender is revoked.
  fileprivate func isStillWanted(_ wanted: WantedFiles, in share: Share) throws -> Bool {
    let old = try tracked(wanted.address)?.set ?? VersionSet()
    return try share.peers.contains { $0.identity.id == wanted.device } && old.merging(wanted.set) != old
      && !isErased(ownerOf: wanted.address)
      && erasedPrefixCount(over: wanted.address) <= wanted.erasedPrefixCount
  }

  func addressesWaitingForFiles(in share: Share) throws -> [Address] {
    try WantedFiles.all(in: share, catalog).filter { try isStillWanted($0, in: share) }.map(\.address)
  }
}

extension [WantedFiles] {
  /// Each sync repeats them.
  var notices: [StoreError] {
    Dictionary(grouping: self, by: \.device).sorted { $0.key < $1.key }.map { device, wanted in
      let keys = wanted.prefix(10).map { "\"\($0.address.key)\"" }.joined(separator: ", ")
      let more = wanted.count > 10 ? " and \(wanted.count - 10) more" : ""
      return StoreError(
        .changeSetIncomplete,
        "What device \(device) changed in \(keys)\(more) waits for a stored file that has not arrived.",
        hint: "That device is asked to send it again. Sync there, then here.", key: wanted.first?.address.key)
    }
  }
}
