import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct RecordTests {
  struct ChildProfile: Codable, Equatable {
    var name = "Zoë"
    var age = 5
    var createdAt = Date(timeIntervalSinceReferenceDate: 782_860_445.4868389)
  }

  let place: ScratchStore

  init() throws { place = try ScratchStore() }

  @Test func theFirstExampleRuns() async throws {
    let (profile, note) = (ChildProfile(), "slept well")
    let store = try await SecureStore.open(at: place.directory, keyFile: place.keyFile, createIfMissing: true)
    try await store.save(profile, forKey: "child.profile.1")
    try await store.save("draft", forKey: "draft.1")
    #expect(try await store.load(ChildProfile.self, forKey: "child.profile.1") == profile)
    try await store.transaction { tx in
      try tx.save(note, forKey: "session.data.1")
      try tx.delete(forKey: "draft.1")
    }
    #expect(try await store.keys(withPrefix: "session.") == ["session.data.1"])
    #expect(try await store.load(String.self, forKey: "draft.1") == nil)
    try await store.close()
  }

  @Test(arguments: [" {\"a\":\n 1.10}\n", "9007199254740993", "1e400", "\"} \"", "[]  "])
  func documentsComeBackByteForByte(document: String) throws {
    try place.use { try $0.saveJSON(Data(document.utf8), forKey: "k") }
    #expect(try place.use { try $0.loadJSON(forKey: "k") } == Data(document.utf8))
  }

  @Test func refusedInputChangesNothing() throws {
    try place.use { try $0.save(1, forKey: "k") }
    let before = try place.scratch.contents()
    try place.use { store throws in
      #expect(failure { try store.saveJSON(Data("{".utf8), forKey: "k") }?.code.category == .input)
      #expect(failure { try store.save(1, forKey: "") }?.code == .invalidKey)
      #expect(failure { try store.save(1, forKey: "a\u{85}b") }?.code == .invalidKey)
      #expect(
        failure { try store.save(1, forKey: String(repeating: "é", count: 513)) }?.code == .limitExceeded)
      #expect(
        failure { try store.saveJSON(Data(count: (64 << 20) + 1), forKey: "k") }?.code == .limitExceeded)
      #expect(failure { try store.save(Double.nan, forKey: "k") }?.code == .typeMismatch)
      #expect(failure { try store.save(2, forKey: "k", ifRevision: 0) }?.code == .revisionConflict)
    }
    #expect(try place.scratch.contents() == before)
  }

  @Test func everyKeyIsItsOwnRecord() throws {
    let keys = [
      "..", "Key", "a/b", "a:b", "a_b", "key", String(repeating: "x", count: 1024), "ключ", "\u{FEFF}key",
      "🦊",
    ]
    try place.use { store throws in
      for (index, key) in keys.enumerated() { try store.save(index, forKey: key) }
    }
    try place.use { store throws in
      #expect(try store.keys() == keys)
      #expect(try keys.map { try store.load(Int.self, forKey: $0) } == Array(keys.indices))
    }
  }

  @Test func bothSpellingsOfAKeyAreOneRecord() throws {
    try place.use { store throws in
      try store.save(1, forKey: "caf\u{E9}")
      try store.save(2, forKey: "cafe\u{301}")
      #expect(try store.keys(withPrefix: "cafe\u{301}").map { Array($0.utf8) } == [Array("caf\u{E9}".utf8)])
      #expect(try store.load(Int.self, forKey: "caf\u{E9}") == 2)
    }
  }

  @Test func aRecordOfAnotherShapeNamesKeyAndFieldButNoContent() throws {
    let error = try place.use { store throws in
      try store.saveJSON(Data(#"{"name":"A","age":"secret","createdAt":0}"#.utf8), forKey: "child")
      return failure { try store.load(ChildProfile.self, forKey: "child") as Any }
    }
    #expect(error?.code == .typeMismatch)
    #expect(
      error?.message == "The record \"child\" does not fit ChildProfile: the field age is not of type Int.")
  }

  @Test func aRevisionIsNeverUsedTwice() throws {
    let first = try place.use { try $0.save(1, forKey: "k", ifRevision: 0) }
    try place.use { store throws in
      #expect(failure { try store.delete(forKey: "k", ifRevision: first + 1) }?.code == .revisionConflict)
      #expect(try store.delete(forKey: "k", ifRevision: first))
      #expect(try !store.delete(forKey: "k"))
    }
    try place.use { store throws in
      #expect(try store.save(2, forKey: "k", ifRevision: 0) > first)
      #expect(failure { try store.save(3, forKey: "k", ifRevision: first) }?.code == .revisionConflict)
    }
  }

  @Test func keysComeInPages() throws {
    try place.use { store throws in
      for key in ["a", "b.1", "b.2", "b.3", "c"] { try store.save(0, forKey: key) }
      #expect(try store.keys(withPrefix: "b.", limit: 2) == ["b.1", "b.2"])
      #expect(try store.keys(withPrefix: "b.", after: "b.2", limit: 2) == ["b.3"])
      #expect(try store.keys(withPrefix: "b.", after: "a") == ["b.1", "b.2", "b.3"])
      #expect(try store.keys(withPrefix: "b.", after: "z") == [])
    }
  }

  @Test func ownersDoNotShareRecords() throws {
    let (one, two) = (UUID(), UUID())
    try place.use { store throws in
      try store.save("nobody's", forKey: "k")
      try store.records(ownedBy: one).save("one's", forKey: "k")
    }
    try place.use { store throws in
      #expect(try store.load(String.self, forKey: "k") == "nobody's")
      #expect(try store.records(ownedBy: one).load(String.self, forKey: "k") == "one's")
      #expect(try store.records(ownedBy: two).keys() == [])
      #expect(try store.records(ownedBy: one).inspect(key: "k").owner == one)
    }
  }

  @Test func aTransactionReadsItsOwnWritesAndIsUndoneByAnError() throws {
    struct Stop: Error {}
    try place.use { store throws in
      try store.save(1, forKey: "a")
      #expect(throws: Stop.self) {
        try store.transaction { tx in
          try tx.save(2, forKey: "b")
          try tx.delete(forKey: "a")
          #expect(try tx.keys() == ["b"])
          #expect(try tx.load(Int.self, forKey: "b") == 2)
          throw Stop()
        }
      }
      #expect(try store.keys() == ["a"])
    }
  }

  @Test func misusingATransactionIsAnErrorAndNoDeadlock() throws {
    try place.use { store throws in
      #expect(
        failure { try store.transaction { _ in try store.save(1, forKey: "k") } }?.code == .invalidArgument)
      let escaped = try store.transaction { $0 }
      #expect(failure { try escaped.save(1, forKey: "k") }?.code == .closed)
    }
  }

  @Test func aSnapshotKeepsWhatWritersReplace() throws {
    let place = try ScratchStore(tuning: .tiny)
    let (reader, writer) = (try place.open(), try place.open())
    try writer.transaction { tx in for index in 0..<30 { try tx.save("old", forKey: "k\(index)") } }
    try reader.snapshot { snapshot in
      for index in 0..<30 { try writer.save("new", forKey: "k\(index)") }
      var seen: [String] = []
      try snapshot.forEachRecord { seen.append(try $0.decode()) }
      #expect(seen == Array(repeating: "old", count: 30))
    }
    #expect(try reader.load(String.self, forKey: "k7") == "new")
  }

  @Test func theSequenceSpansBatchesOfOneSnapshot() async throws {
    let store = try place.open()
    let keys = (1000..<1600).map { "p.\($0)" }
    try await store.transaction { tx in for key in keys + ["q"] { try tx.save(key, forKey: key) } }
    var seen: [String] = []
    for try await record in store.records(withPrefix: "p.") {
      if seen.isEmpty { try await store.delete(forKey: "p.1599") }
      seen.append(try record.decode())
    }
    #expect(seen == keys)
  }

  @Test func savesFromManyTasksAllCommitAndOneConflictFailsAlone() async throws {
    let store = try place.open()
    let winners = try await withThrowingTaskGroup(of: Bool.self) { group in
      for index in 0..<32 {
        group.addTask {
          try await store.save(index, forKey: "own.\(index)")
          return (try? await store.save(index, forKey: "contested", ifRevision: 0)) != nil
        }
      }
      return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
    }
    #expect(winners == 1)
    #expect(try await store.status().recordCount == 33)
  }

  @Test func aLockedOrClosedStoreRefusesCalls() throws {
    let store = try place.open()
    try store.save(1, forKey: "k")
    try store.lock()
    #expect(store.isLocked)
    #expect(failure { try store.keys() }?.code == .locked)
    try store.unlock()
    #expect(try store.load(Int.self, forKey: "k") == 1)
    try store.close()
    #expect(failure { try store.unlock() }?.code == .closed)
  }

  @Test func aReadOnlyHandleWritesNothingAndSeesOthersCommits() throws {
    try place.use { try $0.save(1, forKey: "k") }
    let before = try place.scratch.contents()
    let reader = try place.open { ($0.isReadOnly, $0.logsReads) = (true, true) }
    #expect(try reader.load(Int.self, forKey: "k") == 1)
    #expect(failure { try reader.save(2, forKey: "k") }?.code == .readOnly)
    #expect(try place.scratch.contents() == before)
    try place.use { try $0.save(3, forKey: "k") }
    #expect(try reader.load(Int.self, forKey: "k") == 3)
  }

  @Test func erasingLeavesNoCopyWhileTheStoreIsOpen() throws {
    let store = try place.open()
    try store.save("first", forKey: "k")
    let first = try store.inspect(key: "k").file
    try store.save("second", forKey: "k")
    let second = try store.inspect(key: "k").file
    #expect(failure { try store.erase(keys: ["k", "absent"]) }?.code == .recordNotFound)
    #expect(try store.exists(forKey: "k"))
    try store.erase(keys: ["k"])
    #expect(try place.entityFiles().isDisjoint(with: [first, second]))
    let frames = try Data(contentsOf: place.directory.appending(path: "catalog/journal")).dropFirst(4096)
    #expect(frames == Data(count: frames.count))
  }

  @Test func aFilesSizeHidesSmallDifferences() throws {
    let place = try ScratchStore()
    let store = try place.open()
    func fileSize(forText count: Int) throws -> Int {
      try store.save(String(repeating: "x", count: count), forKey: "k")
      return try Data(contentsOf: place.directory.appending(path: store.inspect(key: "k").file)).count
    }
    #expect(try [0, 100, 3500].map(fileSize) == [4096, 4096, 4096])
    #expect(try [100_000, 100_050].map(fileSize) == [100_352, 100_352])
  }
}
