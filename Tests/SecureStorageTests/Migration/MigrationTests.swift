import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct MigrationTests {
  struct Failure: Error {}

  let place: ScratchStore
  let owner = UUID()

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    try place.use { store in
      try store.transaction { for number in 0..<30 { try $0.save(number, forKey: "n/\(number)") } }
      try store.records(ownedBy: owner).save(100, forKey: "n/1")
    }
  }

  @Test func itRunsOnceOverEveryOwner() async throws {
    let stores = [try place.open(), try place.open()]
    let step: @Sendable (Migration) throws -> Void = {
      try $0.convert(Int.self, withPrefix: "n/") { ["value": $0 + 1] }
    }
    async let first = stores[0].migrate(to: 2, step)
    async let second = stores[1].migrate(to: 2, step)
    #expect(try await [first, second].count { $0 } == 1)
    #expect(try await stores[0].load([String: Int].self, forKey: "n/29") == ["value": 30])
    #expect(
      try await stores[1].records(ownedBy: owner).load([String: Int].self, forKey: "n/1") == ["value": 101])
    try await stores[0].migrate(to: 5) { #expect($0.previousVersion == 2) }
    let logged = try await stores[0].auditEntries(matching: AuditQuery(types: [.storeMigrated]))
    #expect(logged.map(\.details) == [["from": "0", "to": "2"], ["from": "2", "to": "5"]])
  }

  @Test func aFailureUndoesAllOfIt() throws {
    try place.use { store throws in
      var escaped: Migration?
      let outcome = Result {
        try store.migrate(to: 1) { migration in
          escaped = migration
          try migration.convert(Int.self, withPrefix: "n/") { number -> String in
            guard number < 100 else { throw Failure() }
            return "text"
          }
        }
      }
      #expect(throws: Failure.self) { try outcome.get() }
      #expect(try store.load(Int.self, forKey: "n/1") == 1)
      #expect(try store.schemaVersion() == 0)
      let migration = try #require(escaped)
      #expect(failure { try migration.forEachOwner { _, _ in } }?.code == .closed)
    }
  }

  @Test func anOlderAppRefusesANewerVersion() throws {
    try place.use { try $0.migrate(to: 2) { _ in } }
    #expect(failure { try place.open { $0.schemaVersion = 1 } }?.code == .newerSchema)
    #expect(failure { try place.use { try $0.migrate(to: 1) { _ in } } }?.code == .newerSchema)
    #expect(try !place.open { $0.schemaVersion = 2 }.migrate(to: 1) { _ in throw Failure() })
    #expect(try place.use { try $0.load(Int.self, forKey: "n/1") } == 1)
  }

  @Test func anOlderAppStopsWhenAnotherMigratesUnderIt() throws {
    let (old, new) = (try place.open(), try place.open())
    try old.migrate(to: 1) { _ in }
    try old.lock()
    try old.unlock()
    try new.migrate(to: 2) { _ in }
    let calls: [() throws -> Any] = [
      { try old.record(forKey: "n/1") as Any }, { try old.save(0, forKey: "n/1") },
      { try old.delete(forKey: "n/1") },
      { try old.keys() }, { try old.find(where: []) }, { try old.erase(keys: ["n/1"]) },
      { try old.importRecords(from: [.data(Data(#"{"key":"k","value":1}"#.utf8))]) },
      { try old.exportRecords(to: .handler { _ in }) },
    ]
    for (number, call) in calls.enumerated() {
      #expect(failure(of: call)?.code == .newerSchema, "call \(number)")
    }
    try old.lock()
    #expect(failure { try old.unlock() }?.code == .newerSchema)
  }
}
