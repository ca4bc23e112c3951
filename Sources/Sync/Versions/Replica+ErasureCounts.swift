import Formats

/// A record whose key was erased before keeps the count of those erasures in a setting too. That outlives
/// a rebuilt catalog and a restore, after which its next edit would otherwise pass for erased content.
extension Replica {
  /// What is known of an address that has no versions.
  func untrackedHistory(of address: Address) throws -> VersionSet {
    guard let entity = try transaction.catalog.entity(at: erasureCount(of: address)) else {
      return VersionSet()
    }
    guard let count = JSONValue(trusted: Bytes(try transaction.document(of: entity))).integer, count > 0
    else {
      throw StoreError.syncStateDamaged
    }
    return .afterUnknownErasures(count)
  }

  /// An erased key that is not in use again gets no file.
  func keepErasureCount(of set: VersionSet, at address: Address) throws {
    guard set.erasures > 0 else { return }
    if set.versions.isEmpty {
      try transaction.delete(erasureCount(of: address))
    } else if (try? untrackedHistory(of: address))?.erasures != set.erasures {
      try transaction.write(Bytes(String(set.erasures).utf8), to: erasureCount(of: address))
    }
  }

  /// Hashed, since a record's key may already be as long as a key can be.
  private func erasureCount(of address: Address) -> Address {
    Address(.setting, owner: address.owner, key: "sync erasures \(SHA256.hash(address.catalogKey).hex)")
  }
}
