/// Keeps the versions that history or a hold asks for, and refuses what a hold forbids. Every change passes
/// through it, so it makes no difference whether a save, an import, a migration or sync made it.
package final class RetentionObserver: WriteObserver {
  let expiry: HistoryExpiry = HistoryExpiry()
  private let cache: SettingsCache<Retention> = SettingsCache()

  package func retention(in reader: some EntityReader) throws -> Retention {
    if let retention = cache.value(at: reader.totals) { return retention }
    let retention = try Retention(in: reader)
    cache.keep(retention, at: reader.totals)
    return retention
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    // A repair gives up only what is lost already, and must work even if the rules themselves are damaged.
    guard change.cause != .loss, change.old != nil || change.cause == .erasure,
      [.record, Keyspaces.history].contains(change.address.kind)
    else { return nil }
    let (record, clock) = (change.address.record, transaction.database.configuration.clock)
    let retention = try retention(in: transaction)
    let hold = retention.hold(on: record, by: clock)
    if let hold, change.document == nil {
      let verb = change.cause == .erasure ? "erased" : "deleted"
      throw StoreError.held("The record \"\(record.key)\" cannot be \(verb)", by: hold, key: record.key)
    }
    guard change.address.kind == .record else { return nil }
    if change.cause == .erasure {
      return {
        for version in try OldVersion.all(of: record, in: transaction.catalog) {
          try transaction.delete(version.entity.address)
        }
      }
    }
    guard let old = change.old, hold != nil || retention.keepsVersions(of: record) else { return nil }
    let document: ArraySlice<UInt8>
    // Overwriting is how a damaged record is put right.
    do { document = try transaction.document(of: old) } catch  where error.has(.recordDamaged) { return nil }
    let wasDeleted = change.document == nil
    return { [expiry] in
      // A clock that is far behind must not make the version look old once it is put right.
      let ended = max(clock.now.milliseconds, retention.time(by: clock).latest)
      let revision = try transaction.catalog.entity(at: record)?.entry.revision ?? transaction.takeRevision()
      let address = OldVersion.address(
        of: old, wasDeleted: wasDeleted, isOnlyHeld: !retention.keepsVersions(of: record))
      _ = try document.withUnsafeBytes {
        try transaction.write(
          $0, to: address, replacing: nil,
          keeping: (revision, ended))
      }
      expiry.start()
    }
  }
}
