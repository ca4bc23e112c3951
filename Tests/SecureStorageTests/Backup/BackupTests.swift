import Formats
import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct BackupTests {
  static let documents = [
    "plain": #"{"n": 123456789012345678901234567890,"t":"2024-01-02T03:04:05.123456789Z"}"#,
    "pretty": "{\r\n  \"a\": \"\\n\"\n}\n", "spaced": " 1 ", "string": #""{\"a\":1}""#,
    "deep": String(repeating: "[", count: 256) + String(repeating: "]", count: 256),
  ].mapValues { Data($0.utf8) }

  let source: ScratchStore
  let target: ScratchStore
  let store: SecureStore
  let passphrase: Secret
  var file: URL { source.scratch["backup.age"] }
  var protection: BackupProtection { BackupProtection(.passphrase(passphrase, workFactor: 4)) }

  init() throws {
    source = try ScratchStore(tuning: .tiny)
    target = try ScratchStore(tuning: .tiny)
    store = try source.open()
    passphrase = try Secret("a few words")
    for (key, document) in Self.documents { try store.saveJSON(document, forKey: key) }
  }

  private func backUp() throws -> BackupSummary {
    try store.backup(to: .file(file, replacing: true), for: protection)
  }

  private func restore(_ input: InputSource? = nil, expecting digest: String? = nil) throws -> (
    store: SecureStore, backup: BackupSummary
  ) {
    try SecureStore.restore(
      from: input ?? .file(file), secret: .passphrase(passphrase), expectedSHA256: digest,
      to: target.directory,
      keyFile: target.keyFile, options: target.options)
  }

  private func keys(of kind: Keyspace, in store: SecureStore) throws -> [String] {
    try store.snapshot { try $0.catalog().entities(of: kind).take().map(\.address.key) }
  }

  /// Every entry of the log, after checking the chain of its batches.
  private func auditEntries(in store: SecureStore) throws -> [Bytes] {
    try store.snapshot { snapshot in
      var entries: [Bytes] = []
      try snapshot.catalog().entities(of: .audit).each {
        entries +=
          JSONValue(trusted: Bytes(try snapshot.document(of: $0)))["entries"]?.elements.map(\.bytes) ?? []
      }
      #expect(
        entries.reduce(Bytes(repeating: 0, count: 32)) { SHA256.hash($0, $1) }
          == snapshot.base.position.auditEnd.hash)
      return try entries
        + snapshot.base.unbatchedAuditEntries().take().map(\.json)
    }
  }

  @Test(arguments: [0, 80])
  func everythingComesBackAsItWas(extraRecords: Int) throws {
    let owner = UUID()
    for index in 0..<extraRecords { try store.records(ownedBy: owner).save(index, forKey: "r\(index)") }
    try store.delete(forKey: "spaced")
    try store.saveJSON(Data(" 1 ".utf8), forKey: "spaced")
    let summary = try backUp()
    #expect(summary.sha256 == SHA256.hash(Bytes(try Data(contentsOf: file))).hex)
    #expect(summary.recordCount == 5 + extraRecords)

    let restored = try restore(expecting: summary.sha256.uppercased())
    #expect(restored.backup == summary)
    try restored.store.close()
    let copy = try target.open()
    #expect(copy.id != store.id)
    #expect(try copy.documentsByKey() == Self.documents)
    #expect(
      try copy.records(ownedBy: owner).documentsByKey() == store.records(ownedBy: owner).documentsByKey())
    #expect(
      try copy.list().map { "\($0.revision) \($0.modified.milliseconds)" }
        == store.list().map { "\($0.revision) \($0.modified.milliseconds)" })
    #expect(try copy.save(1, forKey: "next") >= store.save(1, forKey: "next"))
    #expect(try copy.verify().isSound)

    // The last two entries of the original came after the snapshot.
    let log = try auditEntries(in: copy)
    #expect(try log.starts(with: auditEntries(in: store).dropLast(2)))
    #expect(log.map { JSONValue(trusted: $0)["sequence"]?.integer } == (1...Int64(log.count)).map { $0 })
  }

  @Test func whatBelongsToOneDeviceStaysBehind() throws {
    let kinds: [Keyspace] = [.setting, Keyspaces.user, Keyspaces.session, Keyspaces.login, Keyspaces.sync]
    try store.transaction {
      for kind in kinds {
        try $0.writer.write(Bytes("{}".utf8), to: Address(kind, owner: UUID(), key: "k"))
      }
    }
    _ = try backUp()
    let copy = try restore().store
    #expect(try kinds.map { try keys(of: $0, in: copy) } == [["lineage", "k"], ["k"], [], [], []])
  }

  @Test func isOneSnapshotWhileWritersGoOn() throws {
    let output = Locked(Data())
    let writing = OutputDestination.handler { [store] piece in
      for key in Self.documents.keys { try store.save("changed", forKey: key) }
      output.withLock { $0 += piece }
    }
    _ = try store.backup(to: writing, for: protection)
    #expect(try restore(.data(output.withLock { $0 })).store.documentsByKey() == Self.documents)
  }

  @Test func savesTheRestAroundADamagedRecord() throws {
    try store.close()
    try ScratchStore.flip(source.file(of: "plain"))
    let summary = try source.use { try $0.backup(to: .file(file), for: protection) }
    #expect(summary.omitted.map(\.key) == ["plain"])
    let restored = try restore()
    #expect(restored.backup.omitted.map(\.key) == ["plain"])
    #expect(try restored.store.documentsByKey() == Self.documents.filter { $0.key != "plain" })
  }

  @Test func aFailedRestoreLeavesNothingInTheRetrysWay() throws {
    try store.transaction {
      for index in 0..<60 { try $0.save(String(repeating: "x", count: 4000), forKey: "\(index)") }
    }
    _ = try backUp()
    let whole = try Data(contentsOf: file)
    var altered = whole
    altered[whole.count - 20] ^= 1
    for bad in [altered, whole.dropLast(), whole.prefix(100), whole + [0]] {
      #expect(failure { try restore(.data(bad)) }?.code == .backupDamaged)
      #expect(
        failure { try SecureStore.checkBackup(.data(bad), secret: .passphrase(passphrase)) }?.code
          == .backupDamaged)
    }
    #expect(failure { try restore(expecting: String(repeating: "0", count: 64)) }?.code == .backupDamaged)
    #expect(try target.scratch.contents().isEmpty)
    #expect(!FileManager.default.fileExists(atPath: target.directory.path))
    #expect(try restore().backup.recordCount == 65)
    #expect(failure { try restore() }?.code == .alreadyExists)
  }

  @Test(arguments: [
    (#""format":1"#, #""format":3"#, StoreError.Code.newerFormat),
    ("secstore-backup", "other", .invalidArgument),
    (#"{"kind":"end""#, #"{"kind":"stop""#, .backupDamaged), (#""lines":"#, #""lines":1"#, .backupDamaged),
    (#""key":"plain""#, #""key":"deep""#, .backupDamaged), (#""key":"plain""#, #""key":"""#, .backupDamaged),
    (#""text":" 1 ""#, #""text":" x ""#, .backupDamaged), (#""revision":"#, #""revision":9"#, .backupDamaged),
    (#""kind":"record""#, #""kind":"session""#, .backupDamaged),
    (#""owner":null"#, #""owner":"#, .backupDamaged),
  ])
  func refusesWhatOpensButIsMalformed(old: String, new: String, code: StoreError.Code) throws {
    let age = try AgeTool()
    _ = try store.backup(to: .file(file), for: .recipients([age.recipient]))
    let text = String(decoding: try age.decrypt(Data(contentsOf: file)), as: UTF8.self)
    let edited = try age.encrypt(Data(text.replacing(old, with: new, maxReplacements: 1).utf8))
    let error = failure {
      try SecureStore.restore(
        from: .data(edited), secret: .identity(age.identity), to: target.directory, keyFile: target.keyFile)
    }
    #expect(error?.code == code)
    #expect(try target.scratch.contents().isEmpty)
  }

  @Test func aPartOfTheStoreRestoresWithALogOfItsOwn() throws {
    let owner = UUID()
    try store.records(ownedBy: owner).save(1, forKey: "mine")
    var bytes = Bytes()
    _ = try store.snapshot { snapshot in
      try BackupWriter.write(
        from: snapshot, to: ClosureSink { bytes += $0 }, for: protection, hasAuditLog: false
      ) {
        try $0.add(snapshot.catalog().entities(under: Address(.record, owner: owner, key: "")))
        try $0.add(auditExcerpt: Bytes("{}".utf8))
      }
    }
    let copy = try restore(.data(Data(bytes))).store
    #expect(try copy.keys().isEmpty && copy.records(ownedBy: owner).keys() == ["mine"])
    #expect(try auditEntries(in: copy).count == 2)
  }
}
