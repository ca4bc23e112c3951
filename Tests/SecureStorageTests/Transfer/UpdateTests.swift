import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct UpdateTests {
  let place: ScratchStore
  let store: SecureStore

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    store = try place.open()
    try store.importRecords(from: [.text("id,phone\n1,a\n2,b\n3,c\n")], key: "p/{id}")
    try store.save(0, forKey: "q/1")
  }

  /// Added, changed, unchanged and removed. A dry run comes first, and must agree and write nothing.
  private func update(
    _ texts: String..., in records: (any RecordStore)? = nil,
    adjust: (inout ImportOptions) -> Void = { _ in }
  )
    throws -> [Int]
  {
    var options = ImportOptions(key: "p/{id}")
    options.updatesExisting = true
    adjust(&options)
    func run(isDryRun: Bool) -> Result<ImportSummary, any Error> {
      options.isDryRun = isDryRun
      return Result { try (records ?? store).importRecords(from: texts.map { .text($0) }, options: options) }
    }
    let before = try place.scratch.contents()
    let rehearsal = run(isDryRun: true)
    #expect(try place.scratch.contents() == before)
    let outcome = run(isDryRun: false)
    #expect((try? rehearsal.get()) == (try? outcome.get()))
    #expect(failure(of: rehearsal.get)?.code == failure(of: outcome.get)?.code)
    let summary = try outcome.get()
    return [summary.added, summary.changed, summary.unchanged, summary.removed]
  }

  private func deleting(_ options: inout ImportOptions) { options.deletesMissingWithPrefix = "p/" }

  @Test func writesAndLogsOnlyWhatDiffers() throws {
    let (kept, logged) = (try store.info(forKey: "p/1"), try store.auditEntries().count)
    #expect(try update("id,phone\n1,a\n2,new\n4,d\n", adjust: deleting) == [1, 1, 1, 1])
    #expect(try store.info(forKey: "p/1") == kept)
    #expect(try store.keys() == ["p/1", "p/2", "p/4", "q/1"])
    #expect(try store.loadJSON(forKey: "p/2") == Data(#"{"id":"2","phone":"new"}"#.utf8))
    let entries = try store.auditEntries().dropFirst(logged).filter { !$0.keys.isEmpty }
    #expect(
      entries.map(\.type) == [.dataDeleted, .dataModified]
        && entries.map(\.keys) == [["p/3"], ["p/2", "p/4"]])
    _ = try store.verify()
  }

  @Test func layoutAndOrderAreNoChangeButSpellingOfANumberIs() throws {
    let files = try place.entityFiles()
    #expect(try update("phone;id\na;1\n", #"{ "id": "2", "phone": "\u0062" }"#) == [0, 0, 2, 0])
    #expect(try place.entityFiles() == files)
    #expect(try update(#"{"id":9,"n":[71.5,1]}"#) == [1, 0, 0, 0])
    for text in [#"{"id":9,"n":[71.50,1]}"#, #"{"id":9,"n":[1,71.50]}"#, #"{"id":9,"n":["1",71.50]}"#] {
      #expect(try update(text) == [0, 1, 0, 0])
    }
  }

  @Test func aRepeatedKeyNeedsReplacingAndThenOnlyTheLastCounts() throws {
    #expect(failure { try update("id,phone\n1,a\n1,a\n") }?.code == .alreadyExists)
    let kept = try store.info(forKey: "p/1")
    #expect(
      try update("id,phone\n1,x\n1,a\n2,b\n2,y\n5,x\n5,y\n") { $0.replacesExisting = true } == [1, 1, 1, 0])
    #expect(try store.info(forKey: "p/1") == kept)
    #expect(try store.loadJSON(forKey: "p/5") == Data(#"{"id":"5","phone":"y"}"#.utf8))
  }

  @Test func importingNothingNeverEmptiesAPrefix() throws {
    let before = try store.documentsByKey()
    for text in ["", "id,phone\n", "[]"] {
      #expect(failure { try update(text, adjust: deleting) }?.message.contains("holds no records") == true)
      #expect(failure { try update("id,phone\n1,z\n", text, adjust: deleting) }?.code == .invalidArgument)
    }
    #expect(
      failure { try update("id\n1\n") { $0.deletesMissingWithPrefix = "q/" } }?.code == .invalidArgument)
    #expect(failure { try update("id,phone\n1,z\n2\n", adjust: deleting) }?.code == .invalidRecord)
    #expect(try store.documentsByKey() == before)
  }

  @Test func aDeletedRecordFreesItsUniqueValue() throws {
    try store.addIndex(Index("phone", prefix: "p/", field: "phone", isUnique: true))
    let text = "id,phone\n1,a\n4,c\n"
    let error = failure { try update(text) }
    #expect(error?.code == .uniqueViolation && error?.message.contains("line 3 of in") == true)
    #expect(try update(text, adjust: deleting) == [1, 0, 1, 2])
    #expect(try store.find(where: [Filter("phone", .equal, "c")]).map(\.key) == ["p/4"])
  }

  @Test func reachesOnlyItsOwnersRecordsAndKnowsAKeyInEitherNormalForm() throws {
    let own = store.records(ownedBy: UUID())
    #expect(try update("id\nZoe\u{308}\n7\n", in: own, adjust: deleting) == [2, 0, 0, 0])
    #expect(try update("id\nZoe\u{308}\n", in: own, adjust: deleting) == [0, 0, 1, 1])
    #expect(try store.keys().count == 4)
  }

  @Test func aDamagedRecordIsNotTakenForAChangedOne() throws {
    try ScratchStore.flip(place.directory.appending(path: store.inspect(key: "p/1").file))
    var options = ImportOptions(key: "p/{id}")
    options.updatesExisting = true
    #expect(
      failure { try store.importRecords(from: [.text("id\n1\n")], options: options) }?.code == .recordDamaged)
  }

  @Test func rowNumbersGoOnAcrossFiles() async throws {
    try await store.importRecords(
      from: [.text("a,b\nx,1\n"), .text("[{},{}]")], options: ImportOptions(key: "g/{@row}"))
    #expect(try await store.keys(withPrefix: "g/") == ["g/1", "g/2", "g/3"])
  }
}
