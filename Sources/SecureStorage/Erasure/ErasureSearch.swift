import Formats

/// Finds all that a request means, among records, old versions and what sync holds. It changes nothing.
struct ErasureSearch {
  private let snapshot: Snapshot
  private let catalog: Catalog
  private var seen: Set<Address> = []
  private var unsure: Set<Address> = []
  private(set) var plan: ErasurePlan = ErasurePlan()
  private(set) var records: [Address] = []
  private(set) var versions: [Address: [OldVersion]] = [:]
  /// Absent keys, which backups and other devices may still have.
  private(set) var missing: [Address] = []
  /// Set if everything under them is meant.
  private(set) var prefixes: [Address] = []

  /// Records that stay, and of which sync keeps an earlier document that is meant.
  private(set) var ancestors: [Address] = []

  init(for request: ErasureRequest, in snapshot: Snapshot) throws {
    self.snapshot = snapshot
    catalog = try snapshot.catalog()
    for key in request.keys { try add(key: key, allowingMissing: request.allowsMissing) }
    if let query = request.query { try add(query) }
    versions = versions.filter { !seen.contains($0.key) }
    try removeHeld(refusing: !request.skipsHeld)
    (plan.keys, plan.missingKeys) = (records.map(\.key), missing.map(\.key))
    plan.unsureKeys = unsure.subtracting(seen).map(\.key).sorted()
    plan.keysLosingVersions = versions.keys.map(\.key).sorted()
    plan.oldVersionCount = versions.values.reduce(0) { $0 + $1.count }
    for record in records where snapshot.base.position.format > 1 {
      plan.oldVersionCount += try OldVersion.all(of: record, in: catalog).count
      plan.fileCount += try FileContent.storedIDs(of: record, in: catalog).count
    }
  }

  private mutating func removeHeld(refusing: Bool) throws {
    let retention = try snapshot.opened.retention.retention(in: snapshot.storedReader)
    var held: Set<Address> = []
    for record in records + versions.keys + missing {
      try snapshot.scope.requireWritable(record)
      guard let hold = retention.hold(on: record, by: snapshot.opened.options.clock) else { continue }
      if refusing {
        throw StoreError.held("The record \"\(record.key)\" cannot be erased", by: hold, key: record.key)
      }
      held.insert(record)
    }
    guard !held.isEmpty else { return }
    (records, missing) = (records.filter { !held.contains($0) }, missing.filter { !held.contains($0) })
    (versions, prefixes) = (versions.filter { !held.contains($0.key) }, [])
    plan.heldKeys = held.map(\.key).sorted()
  }

  private mutating func add(_ record: Address) { if seen.insert(record).inserted { records.append(record) } }

  private mutating func add(key: String, allowingMissing: Bool) throws {
    let address = try snapshot.scope.address(of: key, in: catalog)
    let isPrivateToo =
      try snapshot.scope.hiddenOwner.map { try hasTraces(Address(.record, owner: $0, key: address.key)) }
      == true
    if isPrivateToo { plan.privateRecordsSkipped += 1 }
    if try hasTraces(address) { return add(address) }
    guard allowingMissing else {
      // Such a key is legal, and what cannot be undone is no place to guess.
      let hint =
        key.hasPrefix(" ") || key.hasSuffix(" ")
        ? "Spaces around a key count as part of it."
        : isPrivateToo
          ? "The user has a private record with this key, which goes only in their session or with all their private records."
          : "Check the key."
      throw StoreError(
        .recordNotFound, "There is no record \"\(address.key)\".", hint: hint,
        remedies: [.listKeys, .ignoreMissing],
        key: address.key)
    }
    if seen.insert(address).inserted { missing.append(address) }
  }

  private func hasTraces(_ record: Address) throws -> Bool {
    try catalog.entity(at: record) != nil || catalog.awaitsCleanUp(record)
      || catalog.entities(under: record.part(Keyspaces.history)).next() != nil
      || Shelf.all.contains { try !$0.entities(of: record, in: catalog).isEmpty } || wasShared(record)
  }

  /// Change sets and other devices may hold a deleted record.
  private func wasShared(_ record: Address) throws -> Bool {
    try ChangeNotes.syncedVersions(of: record, in: catalog)?["seen"]?.members.isEmpty == false
  }

  private mutating func add(_ asked: Query) throws {
    var query = Query(prefix: asked.prefix, where: asked.filters)
    query.numericDates = asked.numericDates
    let (scope, prepared) = (snapshot.scope, try PreparedQuery(query, coding: snapshot.opened.options.coding))
    let starts =
      [Address(.record, owner: scope.owner, key: prepared.prefix)]
      + scope.sharedPrefixes(narrowedTo: prepared.prefix).map { Address(.record, key: $0) }
    plan.privateRecordsSkipped = try scope.privateRecordCount(withPrefix: prepared.prefix, in: catalog)
    plan.usersSkipped = try scope.otherUserCount(withPrefix: prepared.prefix, in: catalog)
    guard query.filters.isEmpty else {
      plan.notes = try snapshot.forEachMatch(of: query) { entity, document in
        if prepared.surelyMatches(document, of: entity.address) {
          add(entity.address)
        } else {
          unsure.insert(entity.address)
        }
      }
      for start in starts {
        try addOtherVersions(under: start, matching: prepared)
        try addAncestors(under: start, matching: prepared)
      }
      return
    }
    // No record is opened, so a damaged one goes too.
    try scope.records(in: catalog, prefix: prepared.prefix).each { add($0.address) }
    for start in starts {
      let shared = catalog.items(withPrefix: SyncItem.versions.key(start.catalogKey))
        .compactMap { Address(catalogKey: Bytes($0.key.dropFirst(2))) }
      try otherVersions(under: start).compactMap { FileObserver.record(heldAt: $0.address) }
        .followed(by: catalog.erasedAwaitingCleanUp(under: start)).followed(by: shared)
        .each { if scope.reaches($0), try hasTraces($0) { add($0) } }
    }
    prefixes = starts.filter { scope.reaches($0) && (try? scope.requireWritable($0)) != nil }
  }

  /// A record that still exists is judged by its current document, so that correcting its value ends the warning.
  private mutating func isMeant(earlier document: JSONValue, of record: Address, by query: PreparedQuery)
    throws -> Bool
  {
    if query.surelyMatches(document, of: record) { return true }
    var evidence = Evidence()
    if query.matches(.document(document, key: record.key), &evidence), try catalog.entity(at: record) == nil {
      unsure.insert(record)
    }
    return false
  }

  private func otherVersions(under start: Address) -> Cursor<Entity> {
    Shelf.all.reduce(catalog.entities(under: Address(Keyspaces.history, owner: start.owner, key: start.key)))
    {
      $0.followed(by: $1.entities(under: start, in: catalog))
    }
  }

  private mutating func addAncestors(under start: Address, matching query: PreparedQuery) throws {
    try catalog.items(withPrefix: SyncItem.changed.key(start.catalogKey)).each { item in
      guard let record = Address(catalogKey: Bytes(item.key.dropFirst(2))), snapshot.scope.reaches(record),
        !seen.contains(record),
        try ChangeNote(of: record, in: catalog)?.documents.contains(where: {
          try isMeant(earlier: JSONValue(trusted: $0), of: record, by: query)
        }) == true
      else { return }
      ancestors.append(record)
    }
  }

  private mutating func addOtherVersions(under start: Address, matching query: PreparedQuery) throws {
    let candidates = otherVersions(under: start)
    while case let batch = try candidates.nextBatch(), !batch.isEmpty {
      for (entity, read) in zip(batch, try snapshot.storedReader.mapDocuments(of: batch) { $1 }) {
        guard let record = FileObserver.record(heldAt: entity.address), snapshot.scope.reaches(record),
          !seen.contains(record)
        else { continue }
        var document = try snapshot.noteDamage(read.get)
        if let keys = snapshot.scope.privateKeys, PrivateKeys.isSealed(document) {
          document = try keys.open(document, of: entity, named: record.key)
        }
        guard try isMeant(earlier: JSONValue(document), of: record, by: query) else { continue }
        if try catalog.entity(at: record) == nil {
          add(record)
        } else if entity.address.kind == Keyspaces.history, let version = OldVersion(entity) {
          versions[record, default: []].append(version)
        } else if plan.keysInConflict.last != record.key {
          plan.keysInConflict.append(record.key)
        }
      }
    }
  }
}

extension PreparedQuery {
  /// What cannot be undone is no place to guess, so a match that may be a mistake does not count.
  fileprivate func surelyMatches(_ document: JSONValue, of record: Address) -> Bool {
    conditions.allSatisfy { $0.surelyHolds(for: .document(document, key: record.key)) }
  }
}
