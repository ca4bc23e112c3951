import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct AuditQueryTests {
  @Test func entriesComeInOrderFromBatchesAndTheJournal() throws {
    try AuditedStore().place.use { store in
      try store.save(1, forKey: "k")
      let entries = try store.auditEntries()
      #expect(entries.map(\.sequence) == Array(1...UInt64(6 * AuditedStore.entriesPerDay + 2)))
      #expect(entries.first?.type == .storeCreated && entries.last?.keys == ["k"])
      #expect(try store.auditEntries(limit: 3) == Array(entries.prefix(3)))
    }
  }

  @Test func eachConditionNarrowsTheResult() async throws {
    let (place, user) = (try ScratchStore(), UUID())
    let store = try place.open()
    try await store.records(ownedBy: user).save(1, forKey: "Zo\u{EB}/1")
    try await store.save(1, forKey: "Zo\u{EB}/12")
    try await store.log(AuditEvent("alarm", actor: user.text, details: ["why": "a\"b"], isFlagged: true))
    func sequences(_ query: AuditQuery) async throws -> [UInt64] {
      try await store.auditEntries(matching: query).map(\.sequence)
    }
    #expect(try await sequences(AuditQuery(types: [.dataModified, "alarm"])) == [2, 3, 4])
    #expect(try await sequences(AuditQuery(userID: user)) == [2, 4])
    #expect(try await sequences(AuditQuery(key: "Zoe\u{308}/1")) == [2])
    #expect(try await sequences(AuditQuery(keyPrefix: "Zo\u{EB}/1")) == [2, 3])
    #expect(try await sequences(AuditQuery(types: [.dataModified], isFlaggedOnly: true)) == [])
    let flagged = try await store.auditEntries(matching: AuditQuery(isFlaggedOnly: true))
    #expect(flagged.map(\.details) == [["why": "a\"b"]])
    try await store.close()
  }

  @Test func aOneDayQueryOpensOnlyThatDaysBatches() throws {
    let audited = try AuditedStore()
    let day = AuditedStore.day(3)
    let batches = try audited.batches()
    let due = batches.filter { batch in
      AuditSpan(key: batch.address.key).map { ($0.earliest...$0.latest).contains(day.milliseconds) } == true
    }
    let system = RecordingFileSystem()
    let store = try audited.place.open { $0.fileSystem = system }
    let entries = try store.auditEntries(matching: AuditQuery(since: day, until: day + 86_399))
    #expect(entries.flatMap(\.keys) == (0..<AuditedStore.entriesPerDay).map { "day3/\($0)" })
    #expect(system.openedEntityFiles == due.map { RecordInfo($0).file })
    #expect(due.count * 3 < batches.count)
    try store.close()
  }

  @Test func readingAndExportingAreLoggedUnlessReadOnly() throws {
    let place = try ScratchStore()
    try place.use { store in
      _ = try store.auditEntries(matching: AuditQuery(key: "Patient/1"))
      try store.exportAudit(to: .handler { _ in })
    }
    let store = try place.open { $0.isReadOnly = true }
    _ = try store.auditEntries()
    let entries = try store.auditEntries()
    #expect(entries.map(\.type) == [.storeCreated, .auditRead, .auditExported])
    #expect(entries.dropFirst().first?.details == ["key": "Patient/1"])
  }

  @Test func aSessionsDeferredReadsAreFound() throws {
    try ScratchStore().use { store in
      try store.save(1, forKey: "k")
      _ = try StoreAccess(store: store, scope: Scope(owner: nil, readLogging: .deferred)).record(forKey: "k")
      #expect(try store.auditEntries(matching: AuditQuery(types: [.dataAccessed])).map(\.keys) == [["k"]])
    }
  }

  @Test func otherDevicesEntriesAreMergedByTimeAndNotRepeated() throws {
    let clock = ManualClock(now: AuditedStore.day(1))
    let store = try ScratchStore().open {
      $0.clock = clock
      $0.fileSystem = MemoryFileSystem()
    }
    let other = try ScratchStore().open {
      $0.clock = clock
      $0.fileSystem = MemoryFileSystem()
    }
    for (number, device) in [other, store, other].enumerated() {
      clock.now += 1
      try device.log(AuditEvent("visit", keys: ["\(number)"]))
    }
    let lines = try AuditLog(other.opened()).lines(after: 1).take()
    #expect(lines.map(\.sequence) == [2, 3])
    let entries = Bytes(lines.map(\.json).joined(separator: ",".utf8))
    let document = Bytes(#"{"entries":["#.utf8) + entries + Bytes("]}".utf8)
    let span = "00000000000000000002 3 \(lines[0].timestamp) \(lines[1].timestamp)"
    try store.opened().database.write { transaction in
      for device in ["0a", "0b"] {
        try transaction.write(document, to: Address(Keyspaces.sync, key: "audit \(device) \(span)"))
      }
    }
    #expect(
      try store.auditEntries(matching: AuditQuery(types: ["visit"])).flatMap(\.keys) == ["0", "1", "2"])
  }

  @Test func exportedCellsCannotRunAsFormulas() throws {
    try ScratchStore().use { store in
      try store.log(AuditEvent("=1+1", actor: "@SUM(A1)", keys: ["-2"], isFlagged: true))
      let csv = Locked(Data())
      try store.exportAudit(
        matching: AuditQuery(isFlaggedOnly: true), to: .handler { piece in csv.withLock { $0 += piece } },
        format: .csv)
      let rows = String(decoding: csv.withLock { $0 }, as: UTF8.self).components(separatedBy: "\r\n")
      #expect(rows.first == "sequence,id,timestamp,eventType,userId,actor,deviceId,keys,details,flagged")
      #expect(rows[1].contains(",'=1+1,,'@SUM(A1),") && rows[1].hasSuffix(#","[""-2""]",{},true"#))
    }
  }

  @Test func aDamagedBatchIsAnErrorButHidesNoOther() throws {
    let audited = try AuditedStore()
    try ScratchStore.flip(audited.file(of: audited.batches()[1]))
    try audited.place.use { store in
      var last: AuditEntry?
      #expect(failure { try store.forEachAuditEntry { last = $0 } }?.code == .recordDamaged)
      #expect(last?.keys == ["day5/39"])
    }
  }
}
