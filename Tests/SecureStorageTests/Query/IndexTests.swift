import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct IndexTests {
  static let byMail = Index("mail", prefix: "p/", field: "mail", isUnique: true)

  let place: ScratchStore

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    try place.use { store in
      try store.transaction {
        for number in 0..<20 { try $0.save(["mail": "m\(number)"], forKey: "p/\(number)") }
      }
      try store.addIndex(Self.byMail)
    }
  }

  private func keys(_ mail: String, in records: some RecordStore) throws -> [String] {
    try records.find(withPrefix: "p/", where: [Filter("mail", .equal, Filter.Value(mail))]).map(\.key)
  }

  private func entries(in store: SecureStore) throws -> [Item] {
    try store.snapshot { try $0.catalog().items(withPrefix: [Keyspaces.index.number]).take() }
  }

  private func line(_ mail: String) -> InputSource {
    .data(Data(#"{"key":"p/x","value":{"mail":"\#(mail)"}}"#.utf8))
  }

  private func entries(at place: ScratchStore) throws -> [Item] { try place.use { try entries(in: $0) } }

  private func repair() throws {
    let plan = try SecureStore.diagnose(at: place.directory, keyFile: place.keyFile).plan
    try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: plan)
  }

  @Test func aLookupOpensOnlyTheMatchAndLogsItsKey() throws {
    let system = RecordingFileSystem()
    let store = try place.open { ($0.fileSystem, $0.logsReads) = (system, true) }
    #expect(try store.indexes() == [Self.byMail])
    let before = system.openedEntityFiles.count
    #expect(try keys("m7", in: store) == ["p/7"])
    let file = try #require(try store.info(forKey: "p/7")).file
    #expect(Array(system.openedEntityFiles.dropFirst(before)) == [file])
    #expect(try store.auditEntries(matching: AuditQuery(types: [.dataAccessed])).map(\.keys) == [["p/7"]])
    #expect(try store.explain(where: [Filter("mail", .equal, "m7")]).index == nil)
  }

  @Test func aCountWithoutAFilterOpensNoRecord() throws {
    let system = RecordingFileSystem()
    let store = try place.open { $0.fileSystem = system }
    #expect(try store.indexes() == [Self.byMail])
    let before = system.openedEntityFiles.count
    #expect(try store.count(withPrefix: "p/1", where: []) == 11)
    #expect(system.openedEntityFiles.count == before)
  }

  @Test func aSearchThatFailsIsLogged() throws {
    try ScratchStore.flip(place.file(of: "p/1"))
    let store = try place.open { $0.logsReads = true }
    #expect(failure { try store.find(where: [Filter("a", .equal, 1)]) }?.code == .recordDamaged)
    #expect(failure { try store.count(where: [Filter("b", .equal, 1)]) }?.code == .recordDamaged)
    let entries = try store.auditEntries(matching: AuditQuery(key: "p/2"))
    #expect(entries.compactMap { $0.details["fields"] } == ["a", "b"])
  }

  @Test func aLongArrayIsIndexedReplacedAndErased() throws {
    let store = try ScratchStore().open { $0.fileSystem = MemoryFileSystem() }
    func keys(_ number: Int) throws -> [String] {
      try store.find(where: [Filter("a", .equal, Filter.Value(number))]).map(\.key)
    }
    try store.save(["a": Array(0..<1500) + [1400, 3]], forKey: "long")
    try store.addIndex(Index("a", field: "a", isUnique: true))
    #expect(try entries(in: store).count == 1501)
    #expect(failure { try store.save(["a": 1499], forKey: "other") }?.code == .uniqueViolation)
    #expect(try store.verify().problems == [])
    try store.save(["a": Array((300..<1800).reversed())], forKey: "long")
    #expect(try [299, 300, 1000, 1799].map(keys) == [[], ["long"], ["long"], ["long"]])
    #expect(try entries(in: store).count == 1501)
    try store.erase(keys: ["long"])
    #expect(try entries(in: store) == [])
  }

  @Test func aTransactionCanCatchAClashAndGoOn() throws {
    try place.use { store in
      try store.transaction { transaction in
        let clash = failure { try transaction.save(["mail": "m1"], forKey: "p/new") }
        #expect(clash?.code == .uniqueViolation && clash?.message.contains("\"p/1\"") == true)
        let rival = try transaction.opened.indexes.uniqueRival(
          of: Bytes(#"{"mail":"m1"}"#.utf8), at: Address(.record, key: "p/2"), in: transaction.writer)
        #expect(rival?.key == "p/1")
        try transaction.save(["mail": "moved"], forKey: "p/1")
        try transaction.save(["mail": "m1"], forKey: "p/other")
        #expect(
          try transaction.find(withPrefix: "p/", where: [Filter("mail", .equal, "m1")]).map(\.key) == [
            "p/other"
          ])
      }
      #expect(try !store.exists(forKey: "p/new"))
      #expect(try store.verify().problems == [])
    }
  }

  @Test func onlyEqualValuesOfOneOwnerClash() throws {
    let long = String(repeating: "x", count: 70_000)
    let owner = UUID()
    let store = try place.open()
    try store.records(ownedBy: owner).save(["mail": "m1"], forKey: "p/mine")
    let mails: [String: String?] = [
      "p/1": "m1", "q/1": "m1", "p/a": nil, "p/b": nil, "p/c": long + "c", "p/d": long + "d",
    ]
    for (key, mail) in mails { try store.save(["mail": mail], forKey: key) }
    let repeated = failure { try store.save(["mail": long + "c"], forKey: "p/e") }
    #expect(repeated?.code == .uniqueViolation)
    let found = try keys("m1", in: store.records(ownedBy: owner).access)
    #expect(found == ["p/mine"])

    var scope = Scope(owner: owner, readLogging: .never)
    scope.sharedPrefixes = ["p/shared"]
    let session = StoreAccess(store: store, scope: scope)
    let clash = failure { try session.save(["mail": "m1"], forKey: "p/shared") }
    #expect(clash?.code == .uniqueViolation)
    #expect(clash?.message.contains("p/1") == false)
  }

  @Test func anIndexThatCannotBeAddedLeavesNothing() throws {
    try place.use { store in
      try store.save(["mail": "m1"], forKey: "q/1")
      #expect(
        failure { try store.addIndex(Index("all", field: "mail", isUnique: true)) }?.code == .uniqueViolation)
      #expect(failure { try store.addIndex(Index("mail", field: "other")) }?.code == .alreadyExists)
      #expect(failure { try store.addIndex(Index("a b", field: "mail")) }?.code == .invalidArgument)
      #expect(try !store.addIndex(Self.byMail))
      try store.removeIndex(named: "mail")
      #expect(failure { try store.removeIndex(named: "mail") }?.code == .indexNotFound)
      #expect(try entries(in: store) == [])
    }
  }

  @Test func anotherHandlesIndexIsKeptUp() throws {
    let (first, second) = (try place.open(), try place.open())
    try first.save(["n": 1], forKey: "q/1")
    try second.addIndex(Index("n", field: "n"))
    try first.save(["n": 2], forKey: "q/1")
    #expect(try second.find(where: [Filter("n", .equal, 2)]).map(\.key) == ["q/1"])
  }

  @Test func damagedRecordsCanBeReplacedDeletedAndDropped() throws {
    for key in ["p/1", "p/2", "p/3"] { try ScratchStore.flip(place.file(of: key)) }
    try place.use { store in
      #expect(failure { try store.find(where: [Filter("mail", .equal, "m9")]) }?.code == .recordDamaged)
      #expect(try store.verify().problems.map(\.kind) == ["record", "record", "record"])
      try store.save(["mail": "new"], forKey: "p/1")
      try store.delete(forKey: "p/2")
    }
    try repair()
    #expect(try place.use { try $0.verify().problems } == [])
    #expect(try entries(at: place).count == 18)
  }

  @Test func aDamagedDefinitionStopsSavesUntilItIsDropped() throws {
    let setting = try #require(
      try place.use { try $0.snapshot { try $0.catalog().entities(of: .setting).next() } })
    try ScratchStore.flip(place.directory.appending(path: RecordInfo(setting).file))
    try place.use { store in
      #expect(failure { try store.save(["mail": "m1"], forKey: "p/new") }?.code == .recordDamaged)
      #expect(try keys("m1", in: store) == ["p/1"])
      try store.erase(keys: ["p/1"])
      #expect(try entries(in: store).count == 19)
    }
    try repair()
    #expect(try entries(at: place) == [])
  }

  @Test(arguments: [true, false])
  func verifyFindsAWrongEntryAndARebuildMendsIt(isMissing: Bool) throws {
    let sound = try entries(at: place)
    try place.use { store in
      try store.opened().database.write {
        try $0.setValue(isMissing ? nil : [0, 1], for: sound[3].key + (isMissing ? [] : [0x78]))
      }
      #expect(try store.verify().problems.contains { $0.kind == "index" && $0.error.code == .indexDamaged })
    }
    try repair()
    #expect(try entries(at: place) == sound)
  }

  /// Each word is a key and a value, and `p/N` holds `mN` to begin with.
  @Test(arguments: [
    ("x:m1", true), ("x:a y:a", true), ("1:m1 x:m1", true), ("1:a 1:m1 x:m1", true), ("x:a x:a y:a", true),
    ("1:m2 2:m1", true), ("1:m1 1:m1", false), ("1:a x:m1", false), ("x:a x:b y:a", false),
    ("1:a 2:m1 1:m2", false),
  ])
  func aDryRunFindsTheClashesThatAnImportDoes(records: String, clashes: Bool) throws {
    let table = InputSource.text("id,mail\n" + records.replacing(" ", with: "\n").replacing(":", with: ","))
    try place.use { store in
      for isDryRun in [true, false] {
        let error = failure {
          try store.importRecords(from: [table], key: "p/{id}", replacing: true, dryRun: isDryRun)
        }
        #expect(error?.code == (clashes ? .uniqueViolation : nil))
      }
    }
  }

  @Test func aBackupThatHoldsAClashRestoresBothRecords() throws {
    let (restored, passphrase, file) = (
      try ScratchStore(), try Secret("a few words"), place.scratch["backup.age"]
    )
    // The file of a deleted record comes back, and a rebuilt catalog takes it in.
    let old = try place.file(of: "p/1")
    let content = try Data(contentsOf: old)
    try place.use { store in
      try store.delete(forKey: "p/1")
      try store.save(["mail": "m1"], forKey: "p/new")
    }
    try content.write(to: old)
    try FileManager.default.removeItem(at: place.directory.appending(path: "catalog"))
    try SecureStore.repair(
      at: place.directory, keyFile: place.keyFile, plan: RepairPlan(rebuildsCatalog: true))
    _ = try place.use {
      try $0.backup(to: .file(file), for: BackupProtection(.passphrase(passphrase, workFactor: 4)))
    }
    try SecureStore.restore(
      from: .file(file), secret: .passphrase(passphrase), to: restored.directory, keyFile: restored.keyFile
    ).store.close()
    try restored.use { store throws in
      #expect(try keys("m1", in: store) == ["p/1", "p/new"])
      #expect(try store.verify().problems.contains { $0.error.code == .uniqueViolation })
    }
  }

  @Test func erasureRotationImportAndRestoreKeepItRight() throws {
    let (owner, restored, passphrase) = (UUID(), try ScratchStore(), try Secret("a few words"))
    let file = place.scratch["backup.age"]
    let kept = try place.use { store in
      try store.records(ownedBy: owner).save(["mail": "gone"], forKey: "p/1")
      try store.opened().database.write { try $0.eraseEverything(ownedBy: owner) }
      try store.erase(keys: ["p/4"])
      #expect(failure { try store.importRecords(from: [line("m5")]) }?.code == .uniqueViolation)
      _ = try store.importRecords(from: [line("m4")])
      let before = try entries(in: store)
      try store.rotate()
      #expect(try entries(in: store) == before)
      #expect(before.count == 20)
      _ = try store.backup(to: .file(file), for: BackupProtection(.passphrase(passphrase, workFactor: 4)))
      return before
    }
    try SecureStore.restore(
      from: .file(file), secret: .passphrase(passphrase), to: restored.directory, keyFile: restored.keyFile
    ).store.close()
    #expect(try entries(at: restored) == kept)
  }
}
