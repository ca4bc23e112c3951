import DiskSimulator
import Foundation
import Primitives
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@Suite struct PrivateRecordTests {
  static let marker = "chronic-marmalade-deficiency"
  static let newPassword = "Difference-Engine-1822"
  let home: Household
  let code: Secret

  init() throws {
    home = try Household()
    code = try home.accounts.enablePrivateRecords(for: home.ada, password: home.password)
    try home.login().privateRecords().save(["note": Self.marker], forKey: "diary")
  }

  func diary(_ session: Session) throws -> String? {
    try session.privateRecords().load([String: String].self, forKey: "diary")?["note"]
  }

  func reset() throws {
    try home.accounts.resetPassword(
      email: Household.email, code: home.accounts.issueResetCode(for: home.ada), to: Secret(Self.newPassword))
  }

  @Test func theyAreASecondSetWithTheUsualCalls() throws {
    let session = try home.login()
    let records = try session.privateRecords()
    try session.save("open", forKey: "diary")
    try records.saveFile(from: .data(Data(Self.marker.utf8)), forKey: "scan")
    #expect(try diary(session) == Self.marker && session.load(String.self, forKey: "diary") == "open")
    #expect(try records.keys() == ["diary", "scan"] && session.keys() == ["diary"])
    #expect(try records.find(where: [Filter("note", .equal, Self.marker)]).map(\.key) == ["diary"])
    #expect(try records.loadFile(forKey: "scan") == Data(Self.marker.utf8))
  }

  @Test func noEntityHoldsThemNotEvenWithHistoryAndAnIndex() throws {
    try home.store.addIndex(Index("notes", field: "note"))
    try home.store.keepHistory(withPrefix: "", days: 9)
    let records = try home.login().privateRecords()
    try records.save(["note": Self.marker + "!"], forKey: "diary")
    try records.saveFile(from: .data(Data(Self.marker.utf8)), forKey: "scan", name: Self.marker)
    let search = MarkerSearch([Self.marker])
    try home.store.opened().database.read { reader throws in
      for entity in try reader.catalog.allEntities().take() {
        #expect(try search.findings(in: Data(reader.document(of: entity))) == [])
      }
      for item in try reader.catalog.items(withPrefix: []).take() {
        #expect(search.findings(in: Data(item.key + item.value)) == [])
      }
    }
    try records.revert(forKey: "diary")
    #expect(try diary(home.login()) == Self.marker)
  }

  @Test func aSealedRecordDoesNotOpenUnderAnotherKey() throws {
    let sealed = try #require(try home.entities(.record).first)
    let document = Bytes(try home.document(sealed).utf8)
    try home.store.opened().database.write {
      _ = try $0.write(document, to: Address(.record, owner: sealed.address.owner, key: "moved"))
    }
    #expect(
      failure { try home.login().privateRecords().loadJSON(forKey: "moved") as Any }?.code == .recordDamaged)
  }

  @Test func aResumedSessionNeedsThePassword() throws {
    let resumed = try home.another().resume(token: home.login().token)
    #expect(failure { try resumed.privateRecords() }?.code == .privateRecordsLocked)
    #expect(
      failure { try resumed.unlockPrivateRecords(password: Secret("wrong")) }?.code == .invalidCredentials)
    try resumed.unlockPrivateRecords(password: home.password)
    #expect(try diary(resumed) == Self.marker)
  }

  @Test(arguments: ["logout", "expiry", "relock"]) func theKeyIsWiped(by ending: String) throws {
    let app = AppLock(home.accounts)
    let records = try app.login(email: Household.email, with: .password(home.password)).privateRecords()
    let keys = try #require(records.scope.privateKeys)
    #expect(!keys.isWiped)
    switch ending {
    case "logout": try app.logout()
    case "expiry": home.clock.advance(by: .seconds(301))
    default: try app.lock()
    }
    #expect(keys.isWiped && failure { try records.keys() } != nil)
  }

  @Test func aPasswordChangeKeepsThem() throws {
    try home.accounts.changePassword(of: home.ada, from: home.password, to: Secret(Self.newPassword))
    #expect(try diary(home.login(password: Self.newPassword)) == Self.marker)
    let resumed = try home.another().resume(token: home.login(password: Self.newPassword).token)
    #expect(
      failure { try resumed.unlockPrivateRecords(password: home.password) }?.code == .invalidCredentials)
  }

  @Test func afterAResetTheyWaitForTheOldPassword() throws {
    try reset()
    #expect(
      failure { try home.login(password: Self.newPassword).privateRecords() }?.code == .privateRecordsLocked)
    #expect(try home.accounts.privateRecordCount(of: home.ada) == 1)
    try home.accounts.recoverPrivateRecords(
      of: home.ada, oldPassword: home.password, password: Secret(Self.newPassword))
    #expect(try diary(home.login(password: Self.newPassword)) == Self.marker)
  }

  @Test func theRecoveryCodeSetsAPasswordAndEndsAllSessions() throws {
    try reset()
    let session = try home.login(password: Self.newPassword)
    let wrong = failure {
      try home.accounts.recover(email: Household.email, code: Secret("AAAA"), newPassword: home.password)
    }
    #expect(wrong?.code == .invalidRecoveryCode)
    try home.accounts.recover(email: Household.email, code: code, newPassword: Secret("Third-Password-3"))
    #expect(try diary(home.login(password: "Third-Password-3")) == Self.marker)
    #expect(failure { try session.keys() } != nil)
  }

  @Test func theOperatorRotatesVerifiesAndErasesThem() throws {
    _ = try home.store.rotate()
    #expect(try home.store.verify().isSound && diary(home.login()) == Self.marker)
    let export = try home.accounts.records(of: home.ada).exportRecords(
      matching: Query(), to: .handler { _ in })
    #expect(export.privateRecordsSkipped == 1)
    try home.accounts.erase(home.ada)
    #expect(try home.entities(.record).isEmpty && home.entities(Keyspaces.privateKey).isEmpty)
  }

  @Test func aPasswordChangeIsSafeAtEveryCrashPoint() throws {
    func accounts(on disk: SimulatedDisk) throws -> Accounts {
      var (storeOptions, options) = (StoreOptions(), AccountOptions())
      (storeOptions.fileSystem, storeOptions.tuning) = (disk.startProcess(), .tiny)
      (options.hashingCost, options.privateKeyCost) = (4, .cheapest)
      let store = try SecureStore.open(
        at: URL(filePath: "/data/store"), keyFile: URL(filePath: "/keys/key"), createIfMissing: true,
        options: storeOptions)
      return Accounts(store, options: options)
    }
    let disk = SimulatedDisk()
    let first = try accounts(on: disk)
    let user = try first.register(email: Household.email, password: home.password, fullName: "Ada").id
    _ = try first.enablePrivateRecords(for: user, password: home.password)
    try first.login(email: Household.email, with: .password(home.password)).privateRecords().save(
      ["note": "kept"], forKey: "diary")
    var states: [DiskState] = []
    disk.intercept { _ in
      states.append(disk.state)
      return .proceed
    }
    try first.changePassword(of: user, from: home.password, to: Secret(Self.newPassword))
    disk.intercept { _ in .proceed }

    var (random, opening) = (SeededGenerator(seed: 1), Set<String>())
    for state in states + [disk.state] {
      for _ in 0..<3 {
        let after = try accounts(on: SimulatedDisk(state.afterPowerLoss(using: &random)))
        let sessions = [Household.passwordText, Self.newPassword].compactMap { password in
          (try? after.login(email: Household.email, with: .password(Secret(password)))).map { (password, $0) }
        }
        #expect(try sessions.map { try diary($0.1) } == ["kept"])
        opening.formUnion(sessions.map(\.0))
      }
    }
    #expect(opening.count == 2)
  }
}
