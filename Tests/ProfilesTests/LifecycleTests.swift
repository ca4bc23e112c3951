import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@testable import SecureStorage

/// Export, deletion, and what accounts must outlive.
@Suite struct LifecycleTests {
  let home: Household

  init() throws {
    home = try Household()
    try home.register("bob@example.org")
    try home.login("bob@example.org").save("Bob's", forKey: "note")
    try home.login().saveJSON(Data("{\"n\":\n123456789012345678901234567890}".utf8), forKey: "note")
  }

  @Test func exportGivesAllThatIsHeldOnOnePerson() throws {
    let file = home.place.scratch["ada.json"]
    try home.accounts.export(home.ada, to: .file(file))
    let text = try String(contentsOf: file, encoding: .utf8)
    let object = try #require(JSONSerialization.jsonObject(with: Data(text.utf8)) as? [String: Any])
    #expect((object["user"] as? [String: Any])?["email"] as? String == Household.email)
    #expect((object["sessions"] as? [Any])?.count == 1 && (object["records"] as? [Any])?.count == 1)
    let types = (object["audit"] as? [[String: Any]])?.compactMap { $0["eventType"] as? String }
    #expect(
      types == [
        "account_created", "login_attempt", "login_success", "session_created", "data_modified",
        "account_exported",
        "data_accessed",
      ])
    #expect(
      text.contains("123456789012345678901234567890") && !text.contains("Bob") && !text.contains("$2b$"))
    #expect(try home.entries(.dataAccessed).map(\.keys) == [["note"]])
  }

  @Test func anExportWithGapsFailsAndLeavesNoFile() throws {
    try home.flip(.record, of: home.ada)
    let file = home.place.scratch["ada.json"]
    #expect(failure { try home.accounts.export(home.ada, to: .file(file)) }?.code == .recordDamaged)
    #expect(!FileManager.default.fileExists(atPath: file.path))
  }

  @Test(arguments: [false, true])
  func accountsOutliveARestoreUnderANewKey(isOneUser: Bool) throws {
    let key = try AgeTool()
    let (file, protection) = (
      home.place.scratch["backup.age"], try BackupProtection.recipients([key.recipient])
    )
    for _ in 0..<5 { _ = failure { try home.login(password: "wrong") } }
    let user = try home.accounts.user(home.ada)
    try home.store.migrate(to: 3) { _ in }
    _ =
      try isOneUser
      ? home.accounts.export(home.ada, to: .file(file), for: protection)
      : home.store.backup(to: .file(file), for: protection)
    let place = try ScratchStore()
    let restored = try home.another(
      SecureStore.restore(
        from: .file(file), secret: .identity(key.identity), to: place.directory, keyFile: place.keyFile
      ).store)
    #expect(
      try restored.user(restored.id(of: Household.email)) == user && restored.sessions(of: home.ada).isEmpty)
    #expect(try restored.login(email: Household.email, with: .password(home.password)).keys() == ["note"])
    #expect(try restored.list().users.count == (isOneUser ? 1 : 2))
    #expect(try place.use { try $0.schemaVersion() } == 3)
  }

  @Test func accountsAndSessionsOutliveARotationAndARebuiltCatalog() throws {
    _ = try home.store.rotate()
    try home.store.close()
    try FileManager.default.removeItem(at: home.place.directory.appending(path: "catalog"))
    try SecureStore.repair(
      at: home.place.directory, keyFile: home.place.keyFile, plan: RepairPlan(rebuildsCatalog: true))
    let accounts = try home.another()
    #expect(try accounts.resume().keys() == ["note"])
    #expect(try accounts.login(email: Household.email, with: .password(home.password)).userID == home.ada)
  }

  @Test func aDeletedAccountIsClosedKeptAndThenPurged() throws {
    let session = try home.accounts.resume()
    #expect(failure { try home.accounts.delete(home.ada, retainingForDays: .max) }?.code == .limitExceeded)
    #expect(try home.accounts.delete(home.ada, retainingForDays: 30).status == .deleted)
    #expect(failure { try session.keys() }?.code == .loginRequired)
    #expect(failure { try home.login() } == failure { try home.login("nobody@example.org") })
    #expect(failure { try home.accounts.issueResetCode(for: home.ada) }?.code == .accountDeleted)
    home.clock.advance(by: .seconds(30 * 86_400 - 1))
    #expect(try home.accounts.purge().isEmpty)
    home.clock.advance(by: .seconds(2))
    #expect(try home.accounts.purge(dryRun: true).map(\.id) == [home.ada])
    #expect(try home.accounts.records(of: home.ada).keys() == ["note"])
    #expect(try home.accounts.purge().map(\.id) == [home.ada])
    #expect(try home.accounts.list().users.map(\.email) == ["bob@example.org"])
    #expect(try home.register(Household.email) != home.ada)
  }

  @Test(arguments: [false, true])
  func eraseLeavesNoFileAndNoJournalCopy(isDamaged: Bool) throws {
    let entities = try Keyspaces.kinds.all.flatMap(home.entities).filter { $0.address.owner == home.ada }
    let sealed = try entities.map {
      try Data(contentsOf: home.place.directory.appending(path: RecordInfo($0).file)).prefix(40)
    }
    func copies() throws -> Int {
      try home.place.scratch.contents(of: "store").values.filter { file in
        sealed.contains { file.range(of: $0) != nil }
      }.count
    }
    #expect(try copies() == entities.count)
    if isDamaged { try home.flip(Keyspaces.user, of: home.ada) }
    #expect(try home.accounts.erase(home.ada) == 1)
    #expect(try copies() == 0)
    let left = try Keyspaces.kinds.all.flatMap(home.entities).map(\.address)
    #expect(
      left.filter { $0.owner == home.ada || $0.key.contains(home.ada.text) }.map(\.key) == [
        "erased user/\(home.ada.text)"
      ])
    #expect(failure { try home.accounts.erase(home.ada) }?.code == .userNotFound)
    #expect(try home.login("bob@example.org").keys() == ["note"] && home.store.verify().isSound)
    #expect(try home.entries(.accountErased).map(\.userID) == [home.ada])
  }

  @Test func aReceivedAccountLogsInAndAClashIsReported() throws {
    let entity = try #require(try home.entities(Keyspaces.user).first { $0.address.owner == home.ada })
    let (document, address) = (Bytes(try home.document(entity).utf8), entity.address)
    let other = try Household()
    let opened = try other.store.opened()
    #expect(
      try opened.database.write { try AccountTables($0).rival(ofAccount: document, at: address) }?.owner
        == other.ada)
    #expect(
      failure { try opened.database.write { try AccountTables($0).storeAccount(document, at: address) } }?
        .code
        == .emailTaken)
    let misplaced = Address(Keyspaces.user, owner: other.ada, key: other.ada.text)
    #expect(
      failure { try opened.database.write { try AccountTables($0).storeAccount(document, at: misplaced) } }?
        .code
        == .invalidArgument)
    try opened.database.write { transaction in
      try AccountTables(transaction).removeAccount(at: misplaced)
      try AccountTables(transaction).storeAccount(document, at: address)
    }
    let session = try other.login()
    #expect(session.userID == home.ada)
    try home.accounts.changePassword(of: home.ada, from: home.password, to: Secret("Difference-Engine-2"))
    let changed = try home.document(
      #require(try home.entities(Keyspaces.user).first { $0.address == address }))
    try opened.database.write { try AccountTables($0).storeAccount(Bytes(changed.utf8), at: address) }
    #expect(failure { try session.touch() }?.code == .loginRequired)
  }
}
